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

-- arguments: Those of some calls, where the debug information names them.
SELECT time, arguments FROM calls WHERE time IN $times AND time BETWEEN $from AND $to;

-- probes: Whether a condition holds at each of some times, and there the value of an expression. Either may be NULL.
SELECT time, copal_node($expression::VARCHAR, time, 0, NULL::BIGINT, NULL::BIGINT)[1].value AS value
FROM (SELECT unnest($times::BIGINT[]) AS time) WHERE $condition IS NULL OR eval_double($condition, time) <> 0;

-- results: Those of some calls, where the debug information gives their type.
SELECT time, typed_result(pc, end_time, result) AS value FROM (
  SELECT unnest($times::BIGINT[]) AS time, unnest($pcs::BIGINT[]) AS pc, unnest($ends::BIGINT[]) AS end_time,
    unnest($results::BIGINT[]) AS result);

-- syscalls: A page of the system calls. Decoding reads memory, so unless a text is sought it is only for the page.
SELECT *, copal_syscall_text(time) AS text FROM (
  SELECT time, tid, name, error FROM syscalls
  WHERE time BETWEEN $from AND $to AND (NOT $failed OR error IS NOT NULL)
    AND ($text = '' OR contains(lower(copal_syscall_text(time)), lower($text)))
  ORDER BY time * $direction LIMIT $count)
ORDER BY time * $direction;

-- syscall_segments: The segments that have any, or any that may print.
SELECT DISTINCT first_time, last_time FROM (
    SELECT time FROM syscalls WHERE NOT $printing
    UNION ALL SELECT time FROM transfers
    WHERE $printing AND direction = 'write' AND (stream IS NOT NULL OR fd IN (1, 2)))
  ASOF JOIN slices() ON time >= first_time
ORDER BY first_time;

-- output_lines: A page of the lines of output that have a text: the last, unless it says how many to skip.
SELECT *, row_number() OVER (ORDER BY line) - 1 AS number, count(*) OVER () AS total
FROM (SELECT time, if(stream = 'stderr', 2, 1) AS fd, text, row_number() OVER () AS line FROM printed_lines)
WHERE $text = '' OR contains(lower(text), lower($text))
QUALIFY number >= coalesce($skip, total - $count) ORDER BY number LIMIT $count;

-- output: A page of the writes of output.
SELECT time, fd, rtrim(text, chr(10)) AS text FROM copal_printed() WHERE time BETWEEN $from AND $to
ORDER BY time * $direction LIMIT $count;
