-- Output

-- Each system call that wrote to descriptor 1 or 2, in time order.
--   time: The tick of its `syscall` instruction.
--   pid, tid, fd: The writer, and the descriptor.
--   address: Of its first byte.
--   bytes BLOB, text VARCHAR: What it wrote. These and `address` are NULL if the kernel copied it from another file.
--   size: How many bytes it wrote.
CREATE VIEW output AS FROM copal_output();

-- Each line of that output, in the order in which it was written out.
--   time: When the program put the line into its buffer, which can be long before the system call.
--   pid, tid, fd: The thread that did so, and the descriptor.
--   text VARCHAR: Without the newline.
CREATE VIEW output_lines AS FROM copal_output_lines();

-- Each line that reached the recorded command's standard output or error, through whatever descriptor.
--   time, pid, tid: As in `output_lines`.
--   stream VARCHAR: `stdout` or `stderr`.
--   text VARCHAR: Without the newline.
CREATE VIEW printed_lines AS
  SELECT time, pid, tid, if(fd = 1, 'stdout', 'stderr') AS stream, text FROM copal_printed_lines();
