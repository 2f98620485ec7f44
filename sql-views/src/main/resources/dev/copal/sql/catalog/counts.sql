-- Counts

-- The segments that the trace is stored in, in order. A query decodes whole segments, so these are the pieces to
-- page by. Each argument keeps only those that ran the instruction at `pc`, called `function`, wrote to any of `size`
-- bytes at `address`, or ran the process `pid`. It comes from the index.
--   first_time, last_time: Its first and last ticks.
--   tids BIGINT[]: The threads that appear in it.
CREATE MACRO slices(pc := NULL, function := NULL, address := NULL, size := 1, pid := NULL) AS TABLE
  SELECT unnest(
    copal_slices(pc::BIGINT, function::VARCHAR, address::BIGINT, size::BIGINT, pid::BIGINT), max_depth := 2);

-- Which thread ran when, in time order. A row has a thread's turns until it is switched out, or until the segment
-- ends. The tick of the switch is in no row.
--   first_time, last_time: Its first and last ticks.
--   pid, tid: The thread.
CREATE VIEW turns AS FROM copal_turns();

-- What was done to each page, in each segment. It comes from the index, so it is fast on any trace. An access
-- that straddles two pages counts on both, and the kernel's writes count.
--   pid: The process.
--   page: The address of the first of its 4,096 bytes.
--   kind VARCHAR: `read`, `write` or `execute`.
--   first_time, last_time: The first and the last such use in the segment.
--   count: How many there were.
CREATE VIEW page_effects AS FROM copal_page_effects();

-- The reads and writes of each address, in each segment. It is worked out on demand, so filter it.
--   pid, address, size: As in `memory_reads` and `memory_writes`.
--   kind VARCHAR: `read` or `write`.
--   first_time, last_time: The first and the last such access in the segment.
--   count: How many there were.
CREATE VIEW address_effects AS FROM copal_address_effects();

-- Each distinct instruction that ran in a process. Code that changed has a row for each version.
--   pid, pc, instruction VARCHAR: As in `executions`.
--   bytes BLOB: Its machine code.
--   module VARCHAR, function VARCHAR, file VARCHAR, line: As in `executions`.
--   count: How often it ran.
CREATE VIEW instructions AS FROM copal_instructions();

-- The instructions that start in some bytes just before a tick, whether they ran or not. They are decoded one after
-- another from `address`, up to the first that is unmapped or unknown.
--   pc, instruction VARCHAR, bytes BLOB: As in `instructions`.
--   module VARCHAR, function VARCHAR, file VARCHAR, line: As in `executions`.
CREATE MACRO instructions_at(address, size, time, pid := NULL, tid := NULL) AS TABLE
  SELECT unnest(
    copal_instructions_at(address::BIGINT, size::BIGINT, time::BIGINT, pid::BIGINT, tid::BIGINT), max_depth := 2);

-- Coverage: each source line that has instructions, whether they ran or not.
--   module VARCHAR, file VARCHAR, line: As in `executions`.
--   count: How often the most frequent of its instructions ran, in all processes.
CREATE VIEW lines AS FROM copal_lines();
