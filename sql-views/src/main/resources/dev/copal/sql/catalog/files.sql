-- Files

-- Each descriptor that a process had open, in the order of opening. A `dup` or a fork makes new rows.
--   pid, fd: The process and the number.
--   path VARCHAR: As `/proc/PID/fd` gave it on opening: absolute, or as in `pipe:[1234]`. NULL in a trace of format 1.
--   open_time: The `end_time` of the call that made it, or the start of the process or the trace.
--   close_time: The `time` of its `close`, or the tick of the `dup2`, exec or exit; NULL if the trace ends first.
CREATE VIEW descriptors AS FROM copal_descriptors();

-- Each read and write of any descriptor that succeeded, in time order. A copy such as `sendfile` has a row for each.
--   time: As in `syscalls`.
--   pid, tid, fd: The caller, and the descriptor.
--   direction VARCHAR: `read` or `write`.
--   path VARCHAR: As in `descriptors`.
--   stream VARCHAR: `stdout` or `stderr` for a write that went where the recorded command's did; otherwise NULL.
--   bytes BLOB, text VARCHAR: The data; NULL if it did not pass through the program's memory.
--   size: How many bytes; 0 at the end of a file.
CREATE VIEW transfers AS FROM copal_transfers();

-- The source files that the trace has copies of: those with code that ran.
--   file VARCHAR: As in the other views.
--   text VARCHAR: The whole file, as it was when the recording ended.
--   matches_program BOOLEAN: False if it had changed since the program was built; NULL if that cannot be told.
CREATE VIEW sources AS FROM copal_sources();
