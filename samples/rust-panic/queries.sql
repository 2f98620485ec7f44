-- The panic says where a bad index was used, but not how it went bad.
SELECT time, arg0 AS index, arg1 AS length FROM calls WHERE function LIKE '%panic_bounds_check';

-- What was the last change to the editor (the 32 bytes at `self`) before the call that panicked?
WITH panicked AS (FROM calls WHERE function LIKE '%Editor%::show' AND result IS NULL)
SELECT w.time, value_at(w.address, 8, w.time) AS old_value, w.value AS new_value, frame.function, frame.line
FROM panicked, last_write(panicked.arg0, 32, panicked.time) w, stack_at(w.time) frame
WHERE frame.file = source_file('editor.rs')
ORDER BY frame.depth LIMIT 1;
