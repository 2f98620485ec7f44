package dev.copal.cli;

import dev.copal.sql.text.Numbers;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads an option's number as SQL would: in decimal or hex, with any underscores. */
public final class WholeNumber implements ITypeConverter<Long> {
  @Override
  public Long convert(String text) {
    try {
      return Numbers.parse(text);
    } catch (NumberFormatException malformed) {
      throw new TypeConversionException(malformed.getMessage());
    }
  }
}
