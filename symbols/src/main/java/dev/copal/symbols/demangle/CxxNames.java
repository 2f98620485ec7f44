package dev.copal.symbols.demangle;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Parses the names of the Itanium C++ ABI, and keeps the table that back references point into. */
final class CxxNames {
  private static final String BASE_36 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  private static final String CHAR_TRAITS = "char, std::char_traits<char>";
  private static final int MAX_TAGS = 16;
  private static final Node STD = new Node.Name("std");
  private static final Map<String, String> ABOUT_TYPES =
      Map.of("TV", "vtable", "TT", "VTT", "TI", "typeinfo", "TS", "typeinfo name");
  private static final Map<String, String> ABOUT_NAMES =
      Map.of("TH", "TLS init function", "TW", "TLS wrapper function", "GV", "guard variable");

  private final Input in;
  private final boolean gccScopes;
  private final Budget budget = new Budget();
  private final List<Node> substitutions = new ArrayList<>();
  final CxxTypes types;

  /** What a constructor that comes next is called. */
  private String lastName = "";

  /** Those of the member function that was named last, such as {@code const}. */
  private String memberQualifiers = "";

  /** With {@code gccScopes}, the {@code A} of an expression {@code A::b} has no closing E. */
  CxxNames(Input in, boolean gccScopes) {
    this.in = in;
    this.gccScopes = gccScopes;
    types = new CxxTypes(in, this, budget);
  }

  Node symbol() {
    Node symbol = encoding();
    NotUnderstood.unless(in.atEnd());
    return symbol;
  }

  /** Stops before the function's type, where most of what is hard to parse is. */
  Node leadingName() {
    return in.atAnyOf("TG") ? encoding() : name();
  }

  Node encoding() {
    return budget.nested(() -> in.atAnyOf("TG") ? special() : functionOrObject());
  }

  private Node functionOrObject() {
    Node name = name();
    if (in.atEnd() || in.at("E")) {
      return name;
    }
    Node qualifiers = new Node.Name(memberQualifiers);
    Node.Template template = Node.templateOf(name);
    Node result = template != null && statesResult(template.name()) ? types.type() : null;
    return new Node.Encoding(name, new Node.Signature(result, types.parameters(), qualifiers));
  }

  private static boolean statesResult(Node name) {
    return switch (name) {
      case Node.Nested nested -> statesResult(nested.name());
      case Node.Tagged tagged -> statesResult(tagged.name());
      case Node.Structor _, Node.Conversion _ -> false;
      default -> true;
    };
  }

  private Node special() {
    String code = in.take(2);
    if (ABOUT_TYPES.containsKey(code)) {
      return new Node.Special(ABOUT_TYPES.get(code) + " for ", types.type());
    }
    if (ABOUT_NAMES.containsKey(code)) {
      return new Node.Special(ABOUT_NAMES.get(code) + " for ", name());
    }
    return switch (code) {
      case "Th" -> thunk("non-virtual thunk to ", 1);
      case "Tv" -> thunk("virtual thunk to ", 2);
      case "Tc" -> {
        skipOffsets(in.next() == 'h' ? 1 : 2);
        yield thunk("covariant return thunk to ", in.next() == 'h' ? 1 : 2);
      }
      case "TC" -> {
        Node derived = types.type();
        skipOffsets(1);
        yield Node.phrase("construction vtable for %-in-%", types.type(), derived);
      }
      case "TA" -> new Node.Special("template parameter object for ", types.argument());
      case "GT" ->
          new Node.Special(
              in.next() == 'n' ? "non-transaction clone for " : "transaction clone for ",
              encoding());
      case "GR" -> {
        Node name = name();
        long number = in.atEnd() ? 0 : in.ordinal(BASE_36);
        yield new Node.Special("reference temporary #" + number + " for ", name);
      }
      default -> throw new NotUnderstood();
    };
  }

  private Node thunk(String description, int offsets) {
    skipOffsets(offsets);
    return new Node.Special(description, encoding());
  }

  private void skipOffsets(int count) {
    for (int i = 0; i < count; i++) {
      in.until('_');
    }
  }

  Node name() {
    return budget.nested(
        () -> in.accept("N") ? nestedName() : in.accept("Z") ? localName() : unscopedName());
  }

  private Node unscopedName() {
    boolean known = in.at("S") && !in.at("St");
    Node name =
        known
            ? substitution()
            : in.accept("St") ? new Node.Nested(STD, unqualified()) : unqualified();
    if (in.at("I")) {
      name = withArguments(known ? name : remember(name));
    }
    memberQualifiers = "";
    return name;
  }

  private Node nestedName() {
    String qualifiers = types.qualifiers() + types.referenceQualifier();
    Node name = prefix(true);
    memberQualifiers = qualifiers;
    return name;
  }

  /** What comes before the {@code ::} in an expression. */
  Node scope() {
    return in.atDigit() && !gccScopes ? prefix(false) : types.type();
  }

  /** Names separated by {@code ::}, up to and including the {@code E}. */
  private Node prefix(boolean remembered) {
    boolean known = in.at("S");
    Node name =
        known
            ? substitution()
            : in.at("T")
                ? types.parameter()
                : in.at("DT") || in.at("Dt") ? types.decltype() : unqualified();
    while (!in.accept("E")) {
      // M follows a variable whose initialiser holds a lambda, and adds nothing to the name.
      if (!in.accept("M")) {
        if (remembered && !known) {
          remember(name);
        }
        name = in.at("I") ? withArguments(name) : new Node.Nested(name, unqualified());
        known = false;
      }
    }
    return name;
  }

  private Node localName() {
    Node function = encoding();
    in.expect("E");
    Node name;
    if (in.accept("s")) {
      name = new Node.Name("string literal");
    } else if (in.accept("d")) {
      name = new Node.Nested(new Node.Name("{default arg#" + (in.ordinal() + 1) + "}"), name());
    } else {
      name = name();
    }
    skipDiscriminator();
    return new Node.Local(function, name);
  }

  private void skipDiscriminator() {
    if (in.accept("__")) {
      in.until('_');
    } else if (in.at("_") && Character.isDigit(in.peek(1))) {
      in.next();
      in.number();
    }
  }

  Node unqualified() {
    Node name = untagged();
    for (int tags = 0; in.accept("B"); tags++) {
      NotUnderstood.unless(tags < MAX_TAGS);
      name = new Node.Tagged(name, in.take(in.number()));
    }
    return name;
  }

  private Node untagged() {
    if (in.atDigit()) {
      return sourceName();
    } else if (in.accept("L")) {
      Node internal = sourceName();
      skipDiscriminator();
      return internal;
    } else if (in.accept("Ut")) {
      return new Node.Name("{unnamed type#" + (in.ordinal() + 1) + "}");
    } else if (in.accept("Ul")) {
      List<Node> parameters = types.parameters();
      in.expect("E");
      return new Node.Lambda(parameters, in.ordinal() + 1);
    } else if (in.accept("DC")) {
      return Node.phrase("[%]", new Node.Items(in.listUntil("E", this::sourceName)));
    } else if (in.atAnyOf("CD")) {
      return structor();
    }
    in.accept("on");
    if (in.accept("cv")) {
      return new Node.Conversion(types.conversionTarget());
    } else if (in.accept("li")) {
      return Node.phrase("operator\"\" %", sourceName());
    }
    String symbol = CxxOperators.of(in.take(2)).symbol();
    return new Node.Builtin(
        (Character.isLetter(symbol.charAt(0)) ? "operator " : "operator") + symbol);
  }

  private Node structor() {
    String prefix = in.next() == 'D' ? "~" : "";
    boolean inherited = in.accept("I");
    NotUnderstood.unless(in.atDigit());
    in.next();
    if (inherited) {
      types.type();
    }
    return new Node.Structor(prefix + lastName);
  }

  Node sourceName() {
    String text = in.take(in.number());
    lastName = text.startsWith("_GLOBAL__N") ? "(anonymous namespace)" : text;
    return new Node.Name(lastName);
  }

  Node withArguments(Node name) {
    String outerName = lastName;
    in.expect("I");
    List<Node> arguments = in.listUntil("E", types::argument);
    lastName = outerName;
    return new Node.Template(name, arguments);
  }

  Node remember(Node node) {
    substitutions.add(node);
    return node;
  }

  Node substitution() {
    in.expect("S");
    if (!Character.isLowerCase(in.peek(0))) {
      long index = in.ordinal(BASE_36);
      NotUnderstood.unless(index >= 0 && index < substitutions.size());
      return substitutions.get((int) index);
    }
    return switch (in.next()) {
      case 't' -> STD;
      case 'a' -> standard("allocator", "");
      case 'b' -> standard("basic_string", "");
      case 's' -> standard("basic_string", "<" + CHAR_TRAITS + ", std::allocator<char> >");
      case 'i' -> standard("basic_istream", "<" + CHAR_TRAITS + " >");
      case 'o' -> standard("basic_ostream", "<" + CHAR_TRAITS + " >");
      case 'd' -> standard("basic_iostream", "<" + CHAR_TRAITS + " >");
      default -> throw new NotUnderstood();
    };
  }

  private Node standard(String name, String arguments) {
    lastName = name;
    return new Node.Builtin("std::" + name + arguments);
  }
}
