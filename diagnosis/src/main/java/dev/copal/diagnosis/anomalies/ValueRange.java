package dev.copal.diagnosis.anomalies;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;

/** The range and the fixed bits of the values at one point, in one run or in several. */
final class ValueRange {
  int runs;
  long count;
  long lowest = Long.MAX_VALUE;
  long highest = Long.MIN_VALUE;

  /** The range that every run covered. Its distance from the whole says how much runs differ. */
  long commonLowest = Long.MIN_VALUE;

  long commonHighest = Long.MAX_VALUE;
  int runsAtLowest;
  int runsAtHighest;
  long everSet;
  long everClear;

  /** The bits that more than one run set. */
  long setAgain;

  /** Whether some values were addresses. Those are not in the range. */
  boolean addresses;

  /** Whether a value would change neither the range nor the bits. */
  boolean allows(long value) {
    return value >= lowest && value <= highest && brokenBits(value) == 0;
  }

  long brokenBits(long value) {
    return (value & ~everSet) | (~value & ~everClear);
  }

  /**
   * Whether a value differs in the low bits that were always the same, as a misaligned size does.
   */
  boolean breaksLowBits(long value) {
    long varying = everSet & everClear;
    return varying != 0 && (brokenBits(value) & (Long.lowestOneBit(varying) - 1)) != 0;
  }

  void add(long value) {
    count++;
    lowest = Math.min(lowest, value);
    highest = Math.max(highest, value);
    everSet |= value;
    everClear |= ~value;
  }

  void addRun(ValueRange run) {
    addresses |= run.addresses;
    if (run.count == 0) {
      return;
    }
    runs++;
    count += run.count;
    commonLowest = Math.max(commonLowest, run.lowest);
    commonHighest = Math.min(commonHighest, run.highest);
    runsAtLowest = run.lowest < lowest ? 1 : runsAtLowest + (run.lowest == lowest ? 1 : 0);
    runsAtHighest = run.highest > highest ? 1 : runsAtHighest + (run.highest == highest ? 1 : 0);
    lowest = Math.min(lowest, run.lowest);
    highest = Math.max(highest, run.highest);
    setAgain |= everSet & run.everSet;
    everSet |= run.everSet;
    everClear |= run.everClear;
  }

  void write(DataOutputStream out) throws IOException {
    out.writeInt(runs);
    out.writeInt(runsAtLowest);
    out.writeInt(runsAtHighest);
    out.writeBoolean(addresses);
    for (long number :
        new long[] {
          count, lowest, highest, commonLowest, commonHighest, everSet, everClear, setAgain
        }) {
      out.writeLong(number);
    }
  }

  static ValueRange read(DataInputStream in) throws IOException {
    ValueRange values = new ValueRange();
    values.runs = in.readInt();
    values.runsAtLowest = in.readInt();
    values.runsAtHighest = in.readInt();
    values.addresses = in.readBoolean();
    values.count = in.readLong();
    values.lowest = in.readLong();
    values.highest = in.readLong();
    values.commonLowest = in.readLong();
    values.commonHighest = in.readLong();
    values.everSet = in.readLong();
    values.everClear = in.readLong();
    values.setAgain = in.readLong();
    return values;
  }
}
