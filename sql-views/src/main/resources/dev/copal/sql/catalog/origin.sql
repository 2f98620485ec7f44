-- Origins

-- The writes that brought some bytes of memory there before a tick, the latest first. It follows each byte through
-- copies to its source, which can lead through the whole run. It stops after following `most_writes`, by
-- default 250,000, or reading `most_slices` segments.
--   step: The number of this origin step: 0 for the latest.
--   time, pc, function VARCHAR, file VARCHAR, line, instruction VARCHAR: What wrote the bytes.
--   kind VARCHAR: `copy`, `conversion` or `pipe` on the way; at a source `computed`, `constant`, `syscall`, `kernel`,
--     `file`, `initial` or `unknown`.
--   register VARCHAR, address, size, value: Where the bytes were just after `time`, and their value; NULL above 8 bytes.
--   note VARCHAR: The system call, the file, or why it cannot tell.
--   inputs STRUCT("register" VARCHAR, address BIGINT, size BIGINT, "value" BIGINT)[]: What a `computed` row read. Ask
--     about each at this row's `time` and `tid`.
--   is_source BOOLEAN: Whether these bytes are followed no further.
--   sources: In every row, how many ticks are sources. Above 1, the bytes came from several.
--   first_byte: The byte of the value asked about that comes from the first of these.
--   register_byte: Where they start in the register.
--   bytes BLOB: The value, at any size.
--   skipped: How many copies were left out before this row. After 100 rows, one that repeats a listed row is.
--   pid, tid, module VARCHAR: As in `memory_writes`.
CREATE MACRO origin(address, size, time, pid := NULL, tid := NULL, most_writes := NULL, most_slices := NULL) AS TABLE
  SELECT unnest(
    copal_origin(
      address::BIGINT, size::BIGINT, time::BIGINT, pid::BIGINT, tid::BIGINT, most_writes::BIGINT, most_slices::BIGINT),
    max_depth := 2);

-- The same for a register, named as for `register_at`. Of a vector it follows the low 8 bytes, unless `size` and
-- `register_byte` choose others. `rip` leads to the target of the last jump, call or return.
--   step, time, pc, function VARCHAR, file VARCHAR, line, instruction VARCHAR, kind VARCHAR, register VARCHAR, address,
--     size, value, note VARCHAR, inputs STRUCT("register" VARCHAR, address BIGINT, size BIGINT, "value" BIGINT)[],
--     is_source BOOLEAN, sources, first_byte, register_byte, bytes BLOB, skipped, pid, tid, module VARCHAR: As in
--     `origin`.
CREATE MACRO register_origin(name, time, pid := NULL, tid := NULL, size := NULL, register_byte := NULL, most_writes := NULL, most_slices := NULL) AS TABLE
  SELECT unnest(
    copal_register_origin(
      name, time::BIGINT, pid::BIGINT, tid::BIGINT, size::BIGINT, register_byte::BIGINT,
      most_writes::BIGINT, most_slices::BIGINT),
    max_depth := 2);
