-- Calls, stacks and the heap

-- Every call, in time order. Inlined functions are not calls; tail calls and signal handlers are.
--   time: The callee's first instruction, which identifies the call.
--   end_time: The instruction that returned from it or unwound it; NULL if none did.
--   parent_time: The `time` of the call that was running; NULL for the first on a stack.
--   pid, tid: The thread that made the call.
--   depth: How many calls were open around it.
--   function VARCHAR: As the source named it, through the PLT, aliases and IFUNCs. In stripped code it is the module
--     and ELF address, as in `a.out+0x1139`, and in generated code NULL.
--   pc: The callee's first instruction.
--   caller VARCHAR, file VARCHAR, line: The call site.
--   arg0, arg1, arg2, arg3, arg4, arg5: `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9` at `time`, used or not.
--   result: All of `rax` when it returned, so use `signed(result, 4)` or `typed_result`; NULL unless it returned.
--   arguments VARCHAR: As they were passed, such as `n=3, name="x"`; NULL without debug information. It is slow to work
--     out, so leave it out of queries that read many calls.
--   module VARCHAR: The ELF file that `pc` is in; NULL for generated code.
--   instructions: How many its own thread ran from `time` to `end_time`, callees included. If it never ended, up to the
--     end of its thread, of its program or of the trace.
CREATE VIEW calls AS FROM copal_calls();

-- What a call returned, as gdb prints it, or `void`. Give it those three columns of `calls`. It is NULL without the
-- types of `-g`, in Go, for a structure or a number of more than 8 bytes, and where the compiler says that it changed
-- how the function returns. An optimiser may drop a static function's unused result without saying so.
CREATE MACRO typed_result(pc, end_time, result) AS copal_typed_result(pc::BIGINT, end_time::BIGINT, result::BIGINT);

-- How long each call lasted, in time order: the bars of a flame chart. Unlike `calls`, it is fast on any trace with a
-- filter on `time` and `last_time`, or with a least `ticks` that is longer than a segment.
--   time: As in `calls`.
--   last_time: Its `end_time`, or else the end of its thread, of its program or of the trace.
--   ticks: `last_time - time + 1`, which includes those of other threads.
--   pid, tid, depth, function VARCHAR, pc: As in `calls`.
CREATE VIEW call_spans AS FROM copal_call_spans();

-- A thread's stack just before a tick, innermost first, with inlined functions. It comes from the recorded calls, so a
-- smashed stack does not matter.
--   depth: 0 for the innermost.
--   function VARCHAR: Or `<signal handler called>`, between a handler and what it interrupted.
--   pc, sp: Where the frame goes on, and its stack pointer.
--   file VARCHAR, line: The line that is about to run, or that made the call.
--   module VARCHAR: The ELF file.
--   call_time: Its `time` in `calls`; for an inlined function, that of the function around it.
CREATE MACRO stack_at(time, pid := NULL, tid := NULL) AS TABLE
  SELECT unnest(copal_stack_at(time::BIGINT, pid::BIGINT, tid::BIGINT), max_depth := 2);

-- The parameters and local variables of one frame of `stack_at`. There are none without debug information.
--   name VARCHAR, type VARCHAR: As declared.
--   value VARCHAR: As gdb prints it, with the contents of containers, or `<optimized out>`.
--   address: NULL unless it is in memory.
--   size: In bytes.
--   parameter BOOLEAN: False for a local variable.
--   register VARCHAR: NULL unless all of it is in one.
--   register_time: When to ask `register_origin` about that: `time`, or when the frame made its call or was entered.
CREATE MACRO locals_at(time, depth := 0, pid := NULL, tid := NULL) AS TABLE
  SELECT unnest(copal_locals_at(time::BIGINT, depth::BIGINT, pid::BIGINT, tid::BIGINT), max_depth := 2);

-- Every block from `malloc` and its relatives, in time order. A `realloc` is a free and an allocation.
--   pid: The process that allocated it.
--   address, size: As the program got and asked for them.
--   time: The allocator's return.
--   free_time: The return of `free`; NULL if that process never freed it.
--   caller VARCHAR, file VARCHAR, line: The line that wanted it: the first outside the language's runtime and
--     wrappers of the allocator, so not in `operator new`, `strdup` or `xmalloc`.
--   free_caller VARCHAR, free_file VARCHAR, free_line: Likewise for the free.
CREATE VIEW allocations AS FROM copal_allocations();

-- The last block allocated over an address before a tick. It was live then unless its `free_time` is earlier.
--   pid, address, size, time, free_time, caller VARCHAR, file VARCHAR, line, free_caller VARCHAR, free_file VARCHAR,
--     free_line: As in `allocations`.
CREATE MACRO allocation_at(address, time, pid := NULL, tid := NULL) AS TABLE
  SELECT unnest(copal_allocation_at(address::BIGINT, time::BIGINT, pid::BIGINT, tid::BIGINT), max_depth := 2);

-- What an address is just before a tick. It gives `main+0x1c`, `total`, `8 bytes into a freed 24-byte block`,
-- `8 bytes past a 24-byte block`, `stack of thread 12` or the mapping, and NULL if nothing is there.
CREATE MACRO symbolize(address, time, pid := NULL, tid := NULL) AS
  copal_symbolize(address::BIGINT, time::BIGINT, pid::BIGINT, tid::BIGINT);
