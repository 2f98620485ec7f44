package dev.copal.dbt.run;

import dev.copal.dbt.guest.CodeCache;
import dev.copal.dbt.guest.SharedLog;
import dev.copal.dbt.linux.Registers;
import dev.copal.instrument.CacheExit;
import dev.copal.instrument.FaultMap;
import dev.copal.instrument.Layout;
import dev.copal.instrument.Style;
import dev.copal.instrument.Translator;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Register;
import org.jspecify.annotations.Nullable;

/** Moves a thread's registers between what translated code has borrowed and what the guest sees. */
public final class Borrowing {
  private final SharedLog shared;
  private final Translator translator;

  public Borrowing(SharedLog shared, Translator translator) {
    this.shared = shared;
    this.translator = translator;
  }

  /** Makes the guest's registers those with which a translation is entered. */
  public void enter(Registers registers) {
    if (translator.style().countsInRegister()) {
      shared.set(Layout.spill(Register.R11), registers.get(Register.R11));
      registers.set(Register.R11, shared.get(Layout.COUNT));
    }
  }

  /**
   * Gives the guest's values to the registers of a thread that has left the cache. Returns where it
   * is, or null after an indirect branch.
   */
  public CodeCache.@Nullable Target left(Registers registers, CodeCache cache) {
    restore(registers, 1 << Register.RAX | 1 << Register.RCX | 1 << Register.R11);
    int code = (int) shared.get(Layout.LEAVE_CODE);
    if (CacheExit.reason(code) == CacheExit.NOT_FOUND) {
      registers.setPc(shared.get(Layout.BRANCH_TARGET));
      return null;
    } else if (CacheExit.number(code) >= cache.targets().size()) {
      throw SharedLog.overwritten();
    }
    CodeCache.Target target = cache.numbered(CacheExit.number(code));
    registers.setPc(target.pc);
    return target;
  }

  /** Why the thread left: see {@link CacheExit}. */
  public int reason() {
    return CacheExit.reason((int) shared.get(Layout.LEAVE_CODE));
  }

  /** Likewise for a thread that has stopped inside a translation. */
  public void rollBack(Registers registers, Block block, FaultMap.FaultSite site) {
    if (translator.style().countsInRegister() && (site.spilled() >>> Register.R11 & 1) != 0) {
      shared.set(Layout.COUNT, registers.get(Register.R11));
    }
    restore(registers, site.spilled());
    registers.setPc(block.pcOf(site.completed()));
  }

  /** Logs and counts the first instructions of a block, which was stopped after those. */
  public void closePartly(Block block, int completed) {
    Style style = translator.style();
    if (completed > 0 && style.logsEffects) {
      shared.closeAs(translator.prefix(block, completed));
    }
    if (style != Style.FULL) {
      shared.count(completed);
    }
  }

  /** Takes the latest block, which ends in an indirect branch, out of the log or the count. */
  Block takeBackBranch() {
    if (translator.style().logsEffects) {
      return shared.reopenLast(translator.blocks());
    }
    Block block = translator.blocks()[(int) shared.get(Layout.LAST_BRANCH)];
    shared.count(-block.instructionCount());
    return block;
  }

  private void restore(Registers registers, int spilled) {
    for (int left = spilled; left != 0; left &= left - 1) {
      int register = Integer.numberOfTrailingZeros(left);
      registers.set(register, shared.get(Layout.spill(register)));
    }
  }
}
