-- Lines and inlined calls

-- The whole path of a source file, given its name or the end of its path. Every view's `file` is a whole path, so
-- write `file = source_file('parser.c')`. An unknown or ambiguous name is an error that lists candidates.
CREATE MACRO source_file(name) AS copal_source_file(name::VARCHAR);

-- Each execution of a source line, in time order. A line runs when control comes to it from another line of the same
-- call, and in each round of a loop that lies within it; a callee's return does not count.
--   time: The line's first instruction. In optimised code several lines can share one.
--   pid, tid: The thread.
--   function VARCHAR: The innermost inlined function that the line is written in; NULL if that cannot be told.
--   file VARCHAR, line: The source file's path, and the line.
CREATE VIEW line_hits AS FROM copal_line_hits();

-- Each execution of a function that the compiler inlined, in time order. One that left no instruction has no row.
--   time: Its first instruction.
--   end_time: Its last, or the instruction that unwound it; NULL if it never ended. Instructions of the caller can lie
--     between the two.
--   pid, tid: The thread.
--   function VARCHAR: The inlined function.
--   caller VARCHAR, file VARCHAR, line: The call site, which may be in an inlined function too.
CREATE VIEW inlined_calls AS FROM copal_inlined_calls();
