package dev.copal.symbols.dwarf;

import dev.copal.symbols.elf.SectionReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The layouts of a unit's entries, read only as far as the codes that are asked for. */
final class Abbreviations {
  record Field(int name, int form, long implicitValue) {}

  record Layout(int tag, boolean hasChildren, List<Field> fields) {}

  private static final int MAX_FIELDS = 256;

  private final SectionReader in;
  private final Map<Long, Layout> layouts = new ConcurrentHashMap<>();
  private boolean ended;

  Abbreviations(SectionReader in) {
    this.in = in;
  }

  Layout get(long code) {
    Layout layout = layouts.get(code);
    return layout != null ? layout : readUntil(code);
  }

  private synchronized Layout readUntil(long code) {
    while (!ended && !layouts.containsKey(code)) {
      ended = true; // and so it stays if the next layout is damaged
      long next = in.uleb();
      if (next != 0) {
        layouts.putIfAbsent(next, readLayout());
        ended = false;
      }
    }
    Layout layout = layouts.get(code);
    if (layout == null) {
      throw in.malformed("no abbreviation " + code);
    }
    return layout;
  }

  private Layout readLayout() {
    int tag = (int) in.uleb();
    boolean hasChildren = in.u8() != 0;
    List<Field> fields = new ArrayList<>();
    while (fields.size() < MAX_FIELDS) {
      int name = (int) in.uleb();
      int form = (int) in.uleb();
      if (name == 0) {
        return new Layout(tag, hasChildren, fields);
      }
      fields.add(new Field(name, form, form == Form.IMPLICIT_CONST ? in.sleb() : 0));
    }
    throw in.malformed("too many attributes");
  }
}
