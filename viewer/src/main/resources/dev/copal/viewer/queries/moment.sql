-- runner: The thread that takes a tick. The switch after a turn is still that thread's.
SELECT pid, tid FROM turns WHERE first_time <= $time AND last_time >= $time - 1 ORDER BY first_time DESC LIMIT 1;

-- stack: The innermost frames of a thread.
FROM (SELECT unnest(copal_frames_at($time, NULL::BIGINT, $tid), max_depth := 2)) WHERE depth < $frames ORDER BY depth;

-- innermost: What can be said of its first frame without knowing the calls.
SELECT 0 AS depth, function, rip AS pc, sp, file, line, module, NULL AS call_time, false AS own, false AS inlined
FROM (SELECT register_at('rip', $time, tid := $tid) AS rip, register_at('rsp', $time, tid := $tid) AS sp)
  LEFT JOIN instructions_at(rip, 1, $time, tid := $tid) ON true;

-- locals: The variables of a frame. One that another of its name hides has no expression, and does not open.
SELECT unnest(copal_variables_at($time, $depth, NULL::BIGINT, $tid), max_depth := 2);

-- watch: An expression in a frame. If it is in error, its value says so.
SELECT unnest(copal_node($expression, $time, $depth, NULL::BIGINT, $tid), max_depth := 2);

-- children: Its first members or elements, or those of what it points to.
SELECT unnest(copal_children($expression, $time, $depth, NULL::BIGINT, $tid), max_depth := 2);

-- address_in: The address that it holds, or else that it is at.
SELECT copal_address_in($expression, $time, $depth, NULL::BIGINT, $tid) AS address;

-- locals_since: Those of the same frame at another time, if it was open then.
SELECT l.name, l.value FROM (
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

-- step: Where a step of one of a thread's frames lands; NULL if it has nowhere to go.
SELECT copal_step($stride, $tid, $time, $depth, $direction) AS time;
