-- Errors

-- What `copal check` finds: a row for each kind of error at each line, in order of its first time. The first query
-- replays the whole trace.
--   time, pid, tid: When it first happened there. For a leak, the first lost block's allocation.
--   kind VARCHAR: As in `use-after-free`: see [the kinds](findings.md#kinds).
--   function VARCHAR, file VARCHAR, line: The innermost line of the program's own.
--   message VARCHAR: What that line does wrong.
--   cause_time, cause_file VARCHAR, cause_line: What made it an error, such as the free before a use; NULL if nothing did.
--   count: How often it happened there. For a leak, how many blocks.
CREATE VIEW findings AS FROM copal_findings();
