-- runner: The thread that takes a tick. The switch after a turn is still that thread's.
SELECT pid, tid FROM turns WHERE first_time <= $time AND last_time >= $time - 1 ORDER BY first_time DESC LIMIT 1;

-- stack: The innermost frames of a thread.
FROM stack_at($time, tid := $tid) WHERE depth < $frames ORDER BY depth;

-- innermost: What can be said of its first frame without knowing the calls.
SELECT 0 AS depth, function, rip AS pc, sp, file, line, module, NULL AS call_time
FROM (SELECT register_at('rip', $time, tid := $tid) AS rip, register_at('rsp', $time, tid := $tid) AS sp)
  LEFT JOIN instructions_at(rip, 1, $time, tid := $tid) ON true;

-- locals: The variables of a frame.
FROM locals_at($time, depth := $depth, tid := $tid);

-- locals_since: Those of the same frame at another time, if it was open then.
SELECT l.* FROM (
    SELECT min(depth) AS place FROM stack_at($time, tid := $tid)
    WHERE call_time = $call_time AND function IS NOT DISTINCT FROM $function) frame,
  locals_at($time, depth := frame.place, tid := $tid) l;

-- registers: A thread's registers, each with whether it differs from what it was at another time.
SELECT register, now.value, now.bytes, coalesce(now.bytes <> earlier.bytes, false) AS changed
FROM (SELECT *, row_number() OVER () AS place FROM registers_at($time, tid := $tid)) now
  LEFT JOIN registers_at($since, tid := $tid) earlier USING (register)
ORDER BY place;

-- names: What some values point to. Only with $heap are heap blocks named, which reads every call of the allocator.
SELECT value, l.module,
  CASE WHEN $heap OR l.module IS NOT NULL THEN symbolize(value, $time, pid := $pid)
    ELSE coalesce(m.path, 'anonymous memory') END AS name
FROM (SELECT DISTINCT unnest($values::BIGINT[]) AS value)
  JOIN (FROM mappings WHERE pid = $pid AND start_time < $time AND coalesce(end_time, $time) >= $time) m
    ON value >= m.start_address AND value < m.end_address
  LEFT JOIN (FROM modules WHERE pid = $pid AND start_time < $time AND coalesce(end_time, $time) >= $time) l
    ON value >= l.start_address AND value < l.end_address;

-- mappings: What a process had mapped in a range of time.
SELECT start_address, end_address, path FROM mappings
WHERE pid = $pid AND start_time <= $to AND coalesce(end_time, $from) >= $from;

-- memory: Some bytes of one page, now and at another time.
SELECT memory_at($address, $size, $time, pid := $pid) AS now, memory_at($address, $size, $since, pid := $pid) AS earlier;

-- line_counts: How often each line of a file ran.
SELECT line, count FROM lines WHERE module = $module AND file = $file;

-- disassembly: The code around a pc. Only an instruction that ran is sure to be a place to start decoding from.
WITH ran AS MATERIALIZED (SELECT pc, bytes, count FROM instructions WHERE pid = $pid AND pc BETWEEN $low AND $high),
start AS (SELECT min(pc) AS place FROM ran WHERE pc < $pc),
code AS (
  SELECT i.* FROM start, instructions_at(place, $pc - place, $time, pid := $pid) i
  UNION ALL FROM instructions_at($pc, $high - $pc, $time, pid := $pid))
SELECT pc, instruction, function, file, line, coalesce(sum(count), 0) AS count
FROM code LEFT JOIN ran USING (pc, bytes) GROUP BY ALL ORDER BY pc;

-- steps: What a thread ran in a short range of time.
SELECT time, module, function, file, line FROM executions WHERE tid = $tid AND time BETWEEN $from AND $to;

-- calls_starting: The calls that a thread entered in it.
SELECT time, last_time, pc FROM call_spans WHERE tid = $tid AND time BETWEEN $from AND $to;

-- calls_ending: Those that it left.
SELECT time, last_time, pc FROM call_spans WHERE tid = $tid AND last_time BETWEEN $from AND $to;

-- line_goes_on: How far a thread stays on one line, but for its calls of some functions. A place is time * direction.
WITH spans AS MATERIALIZED (
  SELECT least(time * $direction, last_time * $direction) AS entry, entry + ticks - 1 AS exit,
    list_contains($callees::BIGINT[], pc) AS skipped
  FROM call_spans
  WHERE tid = $tid AND time <= $to AND last_time >= $from AND entry >= least($from * $direction, $to * $direction)),
outside AS MATERIALIZED (
  SELECT place, same AND place NOT IN (SELECT entry FROM spans WHERE NOT skipped) AS same FROM (
      SELECT time * $direction AS place, coalesce(line = $line AND file = $file, false) AS same FROM executions
      WHERE tid = $tid AND time BETWEEN $from AND $to AND NOT coalesce(ends_with(function, '@plt'), false))
    ASOF LEFT JOIN (SELECT entry, max(exit) OVER (ORDER BY entry) AS exit FROM spans WHERE skipped)
      ON place >= entry
  WHERE exit IS NULL OR place > exit)
SELECT max(place) * $direction AS time FROM outside
WHERE same AND coalesce(place < (SELECT min(place) FROM outside WHERE NOT same), true);
