package dev.copal.diagnosis.shadow;

/**
 * Where an undefined value comes from: the first read of memory that nothing had written.
 *
 * @param address of the first such byte
 */
public record Birth(long time, long address, int size) {
  Birth plus(int bytes) {
    return bytes == 0 || bytes >= size ? this : new Birth(time, address + bytes, size - bytes);
  }
}
