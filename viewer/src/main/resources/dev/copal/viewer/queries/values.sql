-- memory_origin: The chain of copies that brought a value to an address.
FROM origin($address, $size, $time, pid := $pid, most_writes := $writes, most_slices := $segments)
ORDER BY step;

-- register_origin: Likewise for a register.
FROM register_origin($register, $time, tid := $tid, size := $part, most_writes := $writes, most_slices := $segments)
ORDER BY step;

-- memory_value: What some bytes hold.
SELECT value_at($address, $size, $time, pid := $pid) AS value;

-- register_value: What a register holds.
SELECT register_at($register, $time, tid := $tid) AS value;

-- other_copies: Where other processes have the global variable at an address, and the nearest time at which they do.
WITH copies AS MATERIALIZED (FROM symbols WHERE name = $name AND kind = 'object')
SELECT pid, address, size, least(greatest($time, start_time + 1), end_time) AS time FROM copies
WHERE pid <> $pid AND module IN (SELECT module FROM copies WHERE pid = $pid AND address = $address)
QUALIFY row_number() OVER (PARTITION BY pid ORDER BY start_time DESC) = 1 ORDER BY start_time;

-- block: The heap block that is or was at an address.
SELECT unnest(copal_block_holding($address, $time, $pid, NULL::BIGINT), max_depth := 2);

-- block_of_pointer: The one that a pointer was made for. The pointer is at an address, or else in a register.
SELECT unnest(copal_block_of_pointer($pointer, $time, $pid, $tid::BIGINT, $address::BIGINT, $whole::VARCHAR), max_depth := 2);

-- lifetime: When some bytes are the object that they are at a time.
SELECT unnest(copal_lifetime($address, $size, $time, $pid, $tid::BIGINT), max_depth := 2);

-- memory_writes: A page of the writes to some bytes. An instruction's row has at most 64, and the kernel's 4,096.
SELECT time, tid, function, file, line, source,
  CASE WHEN address = $address AND size = $size THEN value ELSE value_at($address, $size, time + 1, pid := $pid) END AS value
FROM (
  FROM (FROM memory_writes WHERE source = 'instruction' AND address > $address - 64
    UNION ALL FROM memory_writes WHERE source = 'kernel' AND address > $address - 4096)
  WHERE pid = $pid AND time BETWEEN $from AND $to AND address < $address + $size AND address + size > $address
  ORDER BY time * $direction LIMIT $count)
ORDER BY time * $direction;

-- register_writes: A page of the writes to a register.
SELECT time, tid, function, file, line, 'instruction' AS source,
  coalesce(if($register = $whole, value, NULL), register_at($register, time + 1, tid := $tid)) AS value
FROM (
  FROM register_writes WHERE register = $whole AND tid = $tid AND time BETWEEN $from AND $to
  ORDER BY time * $direction LIMIT $count)
ORDER BY time * $direction;

-- memory_plot: The least, the greatest and the last value in each of so many equal runs of the writes to some bytes.
WITH numbers AS (
  SELECT time, (bits >> $shift) & ((1::BIGINT << least($width, 62)) - 1) AS own,
    CASE WHEN $real AND $size = 8 THEN as_double(bits) WHEN $real THEN bits::UINTEGER::BIT::FLOAT
      WHEN $width > 62 THEN bits >> $shift WHEN $unsigned THEN own
      ELSE own - (own & (1::BIGINT << least($width - 1, 61))) * 2 END AS number FROM (
    SELECT time, CASE WHEN address = $address AND size = $size THEN value
      ELSE value_at($address, $size, time + 1, pid := $pid) END AS bits
    FROM (FROM memory_writes WHERE source = 'instruction' AND address > $address - 64
      UNION ALL FROM memory_writes WHERE source = 'kernel' AND address > $address - 4096)
    WHERE pid = $pid AND time BETWEEN $from AND $to AND address < $address + $size AND address + size > $address))
SELECT max(time) AS time, min(number) AS low, max(number) AS high, arg_max(number, time) AS last,
  min(time) AS first_time, arg_min(time, number) AS low_time, arg_max(time, number) AS high_time
FROM (SELECT *, ntile($points) OVER (ORDER BY time) AS point FROM numbers WHERE isfinite(number))
GROUP BY point ORDER BY 1;

-- register_plot: Likewise for a register.
WITH numbers AS (
  SELECT time, CASE WHEN $unsigned THEN bits & ((1::BIGINT << least(8 * $size, 56)) - 1)
    WHEN NOT $real THEN signed(bits, $size) WHEN $size = 8 THEN as_double(bits)
    ELSE (bits & 4294967295)::UINTEGER::BIT::FLOAT END AS number FROM (
    SELECT time, coalesce(if($register = $whole, value, NULL), register_at($register, time + 1, tid := $tid)) AS bits
    FROM register_writes WHERE register = $whole AND tid = $tid AND time BETWEEN $from AND $to))
SELECT max(time) AS time, min(number) AS low, max(number) AS high, arg_max(number, time) AS last,
  min(time) AS first_time, arg_min(time, number) AS low_time, arg_max(time, number) AS high_time
FROM (SELECT *, ntile($points) OVER (ORDER BY time) AS point FROM numbers WHERE isfinite(number))
GROUP BY point ORDER BY 1;
