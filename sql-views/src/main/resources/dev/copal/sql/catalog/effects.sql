-- Effects

-- Every instruction that ran, in time order. A `rep` instruction is one execution, and one that faults is none,
-- unless it is a `rep`, gather or scatter that did some elements first.
--   time: The tick that it took.
--   pid, tid: Its process and thread.
--   pc: Its address.
--   module VARCHAR: The name of its ELF file, without the directory; NULL for generated code.
--   function VARCHAR: The innermost inlined function, demangled and without parameters; `free@plt` in a stub.
--   file VARCHAR, line: The source file's path and the line, in that function; NULL without debug information.
--     `source_file` gives the path for a name.
--   instruction VARCHAR: Its text, in Intel's syntax.
CREATE VIEW executions AS FROM copal_executions();

-- Every write to a register but `rip`, in time order. The kernel's count: a system call's result, the start of a
-- signal handler, and every register at the start of a thread or program.
--   time, pid, tid, pc, module VARCHAR, function VARCHAR, file VARCHAR, line: As in `executions`. A step of the kernel
--     has a tick of its own, and the pc of the instruction that it concerns.
--   register VARCHAR: In lower case and full width: `rax`, `rflags`, `st0`, `k1`. A vector is `zmm0` on any CPU.
--     Comparisons ignore case.
--   value: The whole register afterwards; NULL above 8 bytes.
--   bytes BLOB: The same, little-endian; 64 bytes for a vector.
CREATE VIEW register_writes AS SELECT * REPLACE (register COLLATE NOCASE AS register) FROM copal_register_writes();

-- Every read of memory by an instruction, in time order. The rows of a `rep`, masked or very wide access together
-- cover its range.
--   time, pid, tid, pc, module VARCHAR, function VARCHAR, file VARCHAR, line: As in `executions`.
--   address, size: The first byte, and how many.
--   value: What was read, zero-extended; NULL above 8 bytes.
--   bytes BLOB: What was read, in order of address.
CREATE VIEW memory_reads AS FROM copal_memory_reads();

-- Every write to memory, in time order. A write by the kernel is cut into rows of at most 4,096 bytes.
--   time, pid, tid, pc, module VARCHAR, function VARCHAR, file VARCHAR, line: As in `executions`. What a system call
--     writes has its `end_time`, and the pc of its `syscall` instruction.
--   address, size: The first byte, and how many.
--   value: What was written, zero-extended; NULL above 8 bytes.
--   bytes BLOB: What was written, in order of address.
--   source VARCHAR: `instruction` or `kernel`.
CREATE VIEW memory_writes AS FROM copal_memory_writes();
