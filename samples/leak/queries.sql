-- Which blocks were never freed, and what was left in them?
SELECT caller, line, string_at(address, (SELECT max(time) FROM syscalls)) AS contents, count(*) AS blocks
FROM allocations WHERE free_time IS NULL AND file = source_file('settings.c') GROUP BY ALL;

-- That line is innocent: most of its blocks are freed. Which line overwrote the pointers to the rest?
SELECT w.function, w.line, count(*) AS blocks
FROM history('settings') w, last_write(w.address, 8, w.time) earlier, allocations block
WHERE block.address = earlier.value AND block.time < earlier.time AND block.free_time IS NULL
GROUP BY ALL;
