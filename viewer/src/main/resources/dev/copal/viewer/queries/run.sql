-- segments: Those that match, or all.
FROM slices(pc := $pc, function := $function, address := $address, size := $size, pid := $pid);

-- processes: Every program that ran.
FROM processes;

-- threads: Every thread.
FROM threads;

-- signals: The last signal of each thread in each step of a range of time.
FROM signals WHERE time BETWEEN $from AND $to QUALIFY time = max(time) OVER (PARTITION BY tid, time // $step);

-- crash: The first fault or abort that killed a process, or else any signal that killed the first one.
SELECT s.* REPLACE (copal_fault_address(s.time) AS address) FROM processes p, signals s
WHERE s.pid = p.pid AND s.time BETWEEN p.start_time AND p.end_time AND p.signal IS NOT NULL
  AND (p.parent_pid IS NULL OR p.signal IN (4, 5, 6, 7, 8, 11, 31))
QUALIFY s.time = max(s.time) OVER (PARTITION BY p.pid, p.start_time)
ORDER BY p.signal NOT IN (4, 5, 6, 7, 8, 11, 31), s.time LIMIT 1;

-- main: Where a process has that function.
SELECT address FROM symbols WHERE raw_name = 'main' AND kind = 'function' AND pid = $pid;

-- spans: The calls of a thread that overlap a range of time, and are long enough to see.
SELECT time, last_time, depth, function, pc FROM call_spans
WHERE tid = $tid AND time <= $to AND last_time >= $from AND ticks >= $ticks AND depth BETWEEN $top AND $bottom;

-- short_spans: How much of each step of the range the others fill.
SELECT depth, min(time) AS first_time, max(last_time) AS last_time, sum(ticks) AS ticks FROM call_spans
WHERE tid = $tid AND time <= $to AND last_time >= $from AND ticks < $ticks AND depth BETWEEN $top AND $bottom
GROUP BY depth, time // $step;

-- end_of_call: The last tick of a call, as a process sees it at a time.
SELECT copal_end_of_call($call, $pid, $time) AS time;

-- deepest: The depth of the innermost call that is open at a time and long enough to see.
SELECT max(depth) AS depth FROM call_spans WHERE tid = $tid AND time <= $time AND last_time >= $time AND ticks >= $ticks;

-- turns: Who ran in each step of a range of time.
SELECT tid, min(first_time) AS first_time, max(last_time) AS last_time FROM turns
WHERE first_time <= $to AND last_time >= $from GROUP BY tid, first_time // $step ORDER BY 2;

-- syscall_marks: The first system call of each thread in each step of a range of time.
SELECT tid, min(time) AS time, arg_min(name, time) AS name, count(*) AS count FROM syscalls
WHERE time BETWEEN $from AND $to GROUP BY tid, time // $step;

-- coarse_heat: The use of each band of pages in each segment. The bands share out the pages that were used.
WITH used AS MATERIALIZED (
  FROM page_effects WHERE pid = $pid AND kind IN ('read', 'write') AND first_time <= $to AND last_time >= $from),
bands AS (SELECT page, ntile($bands) OVER (ORDER BY page) - 1 AS band FROM (SELECT DISTINCT page FROM used))
SELECT band, min(page) AS low, max(page) AS high, min(first_time) AS first_time, max(last_time) AS last_time,
  sum(count) AS accesses, coalesce(sum(count) FILTER (kind = 'write'), 0) AS writes
FROM used JOIN bands USING (page) GROUP BY band, first_time // $step;

-- fine_heat: Likewise for each step of a short range, from the accesses themselves.
WITH used AS MATERIALIZED (
  SELECT address & -4096 AS page, min(time) AS first_time, max(time) AS last_time, count(*) AS count,
    count(*) FILTER (write) AS writes
  FROM (SELECT time, address, false AS write FROM memory_reads WHERE pid = $pid AND time BETWEEN $from AND $to
    UNION ALL SELECT time, address, true FROM memory_writes WHERE pid = $pid AND time BETWEEN $from AND $to)
  GROUP BY page, time // $step),
bands AS (SELECT page, ntile($bands) OVER (ORDER BY page) - 1 AS band FROM (SELECT DISTINCT page FROM used))
SELECT band, min(page) AS low, max(page) AS high, min(first_time) AS first_time, max(last_time) AS last_time,
  sum(count) AS accesses, sum(writes) AS writes
FROM used JOIN bands USING (page) GROUP BY band, first_time // $step;

-- search: The symbols whose names contain some text, best first.
SELECT name, kind, module, arg_min(pid, pid <> $pid) AS pid, arg_min(address, pid <> $pid) AS address, size
FROM symbols WHERE contains(lower(name), lower($text)) AND kind IN ('function', 'ifunc', 'object')
GROUP BY name, kind, module, size
ORDER BY CASE WHEN name = $text THEN 0 WHEN ends_with(name, '::' || $text) OR ends_with(name, '.' || $text) THEN 1
    WHEN starts_with(lower(name), lower($text)) THEN 2 ELSE 3 END,
  module LIKE '%.so%', length(name), name LIMIT 30;

-- panic: The one that ended the run, if it was one.
SELECT time, pid, tid, 'panic' AS name, NULL AS address, text FROM copal_panic();

-- real_times: The seconds from the start of the run to some times. A trace of format 1 has none.
SELECT time, epoch(wall_time(time) - wall_time($first)) AS seconds FROM (SELECT unnest($times)::BIGINT AS time);

-- files: The source files with code that ran, the program's own first.
SELECT file FROM sources ORDER BY starts_with(file, '/usr/'), file LIMIT 2000;

-- story: The events that `why` and `check` tell of. It takes a check of the whole run.
FROM copal_story();

-- search_files: The source files with code that ran whose names contain some text, best first.
SELECT file FROM sources WHERE contains(lower(if(contains($text, '/'), file, parse_filename(file))), lower($text))
ORDER BY parse_filename(file) <> $text, starts_with(file, '/usr/'), length(file), file LIMIT 10;

-- line_that_ran: The first of a file, from a line on.
SELECT module, line FROM lines WHERE file = $file AND line >= $line AND count > 0 ORDER BY line, count DESC LIMIT 1;
