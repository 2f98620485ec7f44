-- Grace logged out, yet she was served, with a wild request number, and then the server crashed.
-- Did the program write to a block after freeing it?
SELECT w.time, w.function, w.line, block.caller AS allocated_in, block.free_caller AS freed_in
FROM memory_writes w, allocation_at(w.address, w.time) block
WHERE w.file = source_file('sessions.c') AND w.time > block.free_time;

-- Which variable still pointed to the block when it was freed, and which line put it there?
SELECT symbolize(w.address, block.free_time) AS pointer, w.function, w.line
FROM allocations block JOIN memory_writes w ON w.value = block.address AND w.time < block.free_time
WHERE block.free_caller = 'log_out' AND w.file = source_file('sessions.c')
  AND value_at(w.address, 8, block.free_time) = block.address
  AND symbolize(w.address, block.free_time) NOT LIKE 'stack%';
