/** ELF files: headers, sections, symbol tables, the PLT, and where separate debug files are. */
@NullMarked
package dev.copal.symbols.elf;

import org.jspecify.annotations.NullMarked;
