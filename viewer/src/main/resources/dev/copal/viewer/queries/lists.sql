-- line_entries: Where each piece of a line's code starts. The compiler may have cut it into several.
SELECT DISTINCT pc FROM (
  FROM instructions WHERE module = $module AND file = $file AND line = $line
  QUALIFY lag(pc + octet_length(bytes)) OVER (PARTITION BY pid ORDER BY pc) IS DISTINCT FROM pc);

-- segments_running: Those that ran any of some instructions.
SELECT DISTINCT s.* FROM (SELECT unnest($pcs::BIGINT[]) AS place), slices(pc := place, pid := $pid) s ORDER BY first_time;

-- executions: A page of the executions of some instructions, after `from` or before `to` as the direction is 1 or -1.
SELECT time, tid, function FROM executions
WHERE pc IN $pcs AND ($module IS NULL OR module = $module) AND ($pid IS NULL OR pid = $pid)
  AND time BETWEEN $from AND $to
ORDER BY time * $direction LIMIT $count;

-- calls_named: A page of the calls of a function.
FROM calls WHERE function = $function AND time BETWEEN $from AND $to ORDER BY time * $direction LIMIT $count;

-- calls_at: A page of the calls of an address that has no name.
FROM calls WHERE pc = $pc AND pid = $pid AND time BETWEEN $from AND $to ORDER BY time * $direction LIMIT $count;

-- parameters: Those of some calls. Like gdb, it reads them at the second line, once the prologue has stored them.
WITH ran AS MATERIALIZED (SELECT time, line FROM executions WHERE time IN $prologues AND line IS NOT NULL),
bodies AS (
  SELECT entry.time AS entered, min(later.time) AS body FROM ran entry, ran later
  WHERE entry.time IN $times AND later.time BETWEEN entry.time AND entry.time + $longest AND later.line <> entry.line
  GROUP BY ALL),
frames AS (SELECT entered, body, max(s.depth) AS place FROM bodies, stack_at(body) s WHERE call_time = entered GROUP BY ALL),
found AS (SELECT entered, (SELECT list(l) FROM locals_at(body, depth := place) l WHERE parameter) AS own FROM frames)
SELECT entered AS time, unnest(own).name AS name, unnest(own).value AS value FROM found;

-- results: Those of some calls, where the debug information gives their type.
SELECT time, typed_result(pc, end_time, result) AS value FROM (
  SELECT unnest($times::BIGINT[]) AS time, unnest($pcs::BIGINT[]) AS pc, unnest($ends::BIGINT[]) AS end_time,
    unnest($results::BIGINT[]) AS result);

-- syscalls: A page of the system calls. Paths are in memory, so they are read only for the calls on the page.
SELECT *, copal_syscall_path(time) AS path
FROM (
  SELECT * EXCLUDE (text, path) FROM syscalls WHERE time BETWEEN $from AND $to ORDER BY time * $direction LIMIT $count)
ORDER BY time * $direction;

-- syscall_segments: The segments that have any, or any that may print.
SELECT DISTINCT first_time, last_time FROM (
    SELECT time FROM syscalls WHERE NOT $printing
    UNION ALL SELECT time FROM transfers
    WHERE $printing AND direction = 'write' AND (stream IS NOT NULL OR fd IN (1, 2)))
  ASOF JOIN slices() ON time >= first_time
ORDER BY first_time;

-- output_lines: A page of the lines of output: the last, unless it says how many to skip.
SELECT time, if(stream = 'stderr', 2, 1) AS fd, text, row_number() OVER () - 1 AS number, count(*) OVER () AS total
FROM printed_lines
QUALIFY number >= coalesce($skip, total - $count) ORDER BY number LIMIT $count;

-- output: A page of the writes of output.
SELECT time, fd, rtrim(text, chr(10)) AS text FROM copal_printed() WHERE time BETWEEN $from AND $to
ORDER BY time * $direction LIMIT $count;
