-- Look-ups

-- The run-time address of a symbol, or of an ELF address in a module. It is `address_of('main')` or
-- `address_of('libc.so.6', 0x27430)`, in the last program of the process that has the name. An unknown or ambiguous
-- name is an error that lists candidates. Other processes may have it at other addresses, which `symbols` lists.
CREATE MACRO address_of(name, elf_address := 'none', pid := NULL, tid := NULL) AS
  CASE WHEN elf_address::VARCHAR = 'none'
    THEN copal_symbol_address(name, pid::BIGINT, tid::BIGINT)
    ELSE copal_module_address(name, elf_address::BIGINT, pid::BIGINT, tid::BIGINT) END;

-- A register just before a tick; NULL if the thread does not live then. The name is in any case, and may be `rip` or
-- a part such as `eax`, `ah` or `eflags`. Of a wider register, such as `xmm0`, it gives the low 64 bits.
CREATE MACRO register_at(name, time, pid := NULL, tid := NULL) AS
  copal_register_at(name, time::BIGINT, pid::BIGINT, tid::BIGINT);

-- All registers just before a tick, `rip` first.
--   register VARCHAR, value, bytes BLOB: As in `register_writes`.
CREATE MACRO registers_at(time, pid := NULL, tid := NULL) AS TABLE
  SELECT * REPLACE (register COLLATE NOCASE AS register)
  FROM (SELECT unnest(copal_registers_at(time::BIGINT, pid::BIGINT, tid::BIGINT), max_depth := 2));

-- The integer in memory just before a tick, zero-extended. It is NULL above 8 bytes, or if any is unmapped or unknown.
CREATE MACRO value_at(address, size, time, pid := NULL, tid := NULL) AS
  copal_value_at(address::BIGINT, size::BIGINT, time::BIGINT, pid::BIGINT, tid::BIGINT);

-- The bytes in memory just before a tick, as a `BLOB`. It is NULL if any is unmapped or unknown.
CREATE MACRO memory_at(address, size, time, pid := NULL, tid := NULL) AS
  copal_memory_at(address::BIGINT, size::BIGINT, time::BIGINT, pid::BIGINT, tid::BIGINT);

-- The C string in memory just before a tick. It is NULL if any byte up to its NUL is unmapped or unknown. A byte that
-- is not UTF-8 reads `\xff`.
CREATE MACRO string_at(address, time, pid := NULL, tid := NULL) AS
  copal_string_at(address::BIGINT, time::BIGINT, pid::BIGINT, tid::BIGINT);

-- The low `size` bytes of a value, sign-extended.
CREATE MACRO signed(value, size) AS copal_signed(value::BIGINT, size::BIGINT);

-- The bits of a value as a `DOUBLE`.
CREATE MACRO as_double(value) AS copal_as_double(value::BIGINT);

-- The last write to any of some bytes, strictly before a tick. It follows them back through a fork, `mremap` and
-- shared mappings, and gives no row if they are as they were mapped.
--   time, pid, tid, pc, module VARCHAR, function VARCHAR, file VARCHAR, line, address, size, value, bytes BLOB,
--     source VARCHAR: As in `memory_writes`.
CREATE MACRO last_write(address, size, time, pid := NULL, tid := NULL) AS TABLE
  SELECT unnest(
    copal_last_write(address::BIGINT, size::BIGINT, time::BIGINT, pid::BIGINT, tid::BIGINT), max_depth := 2);

-- The first write to any of some bytes, from a tick on.
--   time, pid, tid, pc, module VARCHAR, function VARCHAR, file VARCHAR, line, address, size, value, bytes BLOB,
--     source VARCHAR: As in `memory_writes`.
CREATE MACRO next_write(address, size, time, pid := NULL, tid := NULL) AS TABLE
  SELECT unnest(
    copal_next_write(address::BIGINT, size::BIGINT, time::BIGINT, pid::BIGINT, tid::BIGINT), max_depth := 2);

-- Every write to a variable or to some bytes, in time order, by any process. `history('total')` covers each program,
-- load of a library and thread that has its own copy of the variable. `history(address, size)` takes an address of the
-- first process's last program. It covers that program's forks, and for global data each other load of the same file.
-- An address that cannot be written there is looked for in every program. `pid :=` keeps one process's copy, with the
-- writes that it inherited or shares, and takes an address of its last program. More than 4 million writes are an
-- error: filter `memory_writes` instead.
--   time, pid, tid, pc, module VARCHAR, function VARCHAR, file VARCHAR, line, address, size, value, bytes BLOB,
--     source VARCHAR: As in `memory_writes`.
--   old_value, new_value: All the watched bytes before and after the write; NULL above 8 bytes, or if unknown. They
--     are signed if the name is that of a signed variable.
CREATE MACRO history(address, size := 'none', pid := NULL, tid := NULL) AS TABLE
  SELECT unnest(
    CASE WHEN size::VARCHAR = 'none'
      THEN copal_symbol_history(address::VARCHAR, pid::BIGINT, tid::BIGINT)
      ELSE copal_range_history(address::BIGINT, size::BIGINT, pid::BIGINT, tid::BIGINT) END,
    max_depth := 2);
