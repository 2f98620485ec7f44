package dev.copal.symbols.dwarf.expression;

import dev.copal.symbols.types.Local;
import java.math.BigInteger;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Supplier;

/** Where the bytes of a value are. Values are read as unsigned little-endian numbers. */
public sealed interface Location {
  /** Throws {@link Unavailable} unless all of the bits can be had. */
  BigInteger bits(long offset, int count);

  /** The part that begins some bytes in. */
  default Location plus(long bytes) {
    return new Shifted(this, bytes * Byte.SIZE);
  }

  /** Empty unless all of it is in one place in memory. */
  default OptionalLong inMemory() {
    return switch (this) {
      case Memory memory -> OptionalLong.of(memory.address);
      case Pending pending -> OptionalLong.of(pending.address);
      default -> OptionalLong.empty();
    };
  }

  default long unsigned(int bytes) {
    return bits(0, bytes * Byte.SIZE).longValue();
  }

  record Memory(FrameState state, long address) implements Location {
    @Override
    public BigInteger bits(long offset, int count) {
      int shift = (int) (offset & 7);
      byte[] bytes = state.memory(address + (offset >> 3), Math.ceilDiv(shift + count, Byte.SIZE));
      if (bytes == null) {
        throw Unavailable.unavailable();
      }
      return Bits.of(bytes).bits(shift, count);
    }

    @Override
    public Location plus(long bytes) {
      return new Memory(state, address + bytes);
    }
  }

  record InRegister(Local.Register register, Bits contents) implements Location {
    @Override
    public BigInteger bits(long offset, int count) {
      return contents.bits(offset, count);
    }
  }

  /** A value that is stored nowhere. */
  record Bits(BigInteger value, long width) implements Location {
    public static Bits of(byte[] littleEndian) {
      byte[] reversed = new byte[littleEndian.length];
      for (int i = 0; i < reversed.length; i++) {
        reversed[i] = littleEndian[reversed.length - 1 - i];
      }
      return new Bits(new BigInteger(1, reversed), (long) reversed.length * Byte.SIZE);
    }

    @Override
    public BigInteger bits(long offset, int count) {
      if (offset < 0 || offset > width - count) {
        throw Unavailable.optimizedOut();
      }
      BigInteger mask = BigInteger.ONE.shiftLeft(count).subtract(BigInteger.ONE);
      return value.shiftRight((int) offset).and(mask);
    }
  }

  record Missing(Unavailable reason) implements Location {
    @Override
    public BigInteger bits(long offset, int count) {
      throw reason;
    }
  }

  /** A pointer to something that has no address. */
  record Synthetic(Supplier<Location> target) implements Location {
    @Override
    public BigInteger bits(long offset, int count) {
      throw Unavailable.syntheticPointer();
    }
  }

  /**
   * A place in memory whose contents are given: a parameter's slot that has not been filled yet,
   * for one.
   */
  record Pending(long address, Location contents) implements Location {
    @Override
    public BigInteger bits(long offset, int count) {
      return contents.bits(offset, count);
    }

    @Override
    public Location plus(long bytes) {
      return new Pending(address + bytes, contents.plus(bytes));
    }
  }

  record Shifted(Location whole, long start) implements Location {
    @Override
    public BigInteger bits(long offset, int count) {
      return whole.bits(start + offset, count);
    }

    @Override
    public Location plus(long bytes) {
      return new Shifted(whole, start + bytes * Byte.SIZE);
    }
  }

  record Piece(Location location, long width) {}

  record Pieces(List<Piece> pieces) implements Location {
    @Override
    public BigInteger bits(long offset, int count) {
      BigInteger value = BigInteger.ZERO;
      int done = 0;
      long skip = offset;
      for (Piece piece : pieces) {
        if (skip >= 0 && skip < piece.width && done < count) {
          int part = (int) Math.min(count - done, piece.width - skip);
          value = value.or(piece.location.bits(skip, part).shiftLeft(done));
          done += part;
          skip = 0;
        } else {
          skip -= piece.width;
        }
      }
      if (done < count) {
        throw Unavailable.optimizedOut();
      }
      return value;
    }
  }
}
