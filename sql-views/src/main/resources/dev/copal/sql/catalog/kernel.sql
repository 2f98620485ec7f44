-- Processes and the kernel

-- Every system call, in the order of entry.
--   time: The tick of its `syscall` instruction; NULL if that came before a partial trace.
--   end_time: The tick in which it returned and its writes show; NULL if it never returned.
--   pid, tid: The caller.
--   name VARCHAR: As in `read` or `openat`.
--   arg0, arg1, arg2, arg3, arg4, arg5: The six argument registers, used or not.
--   result: A failure is the negated `errno`; NULL if it never returned.
--   writes_known BOOLEAN: False if it returned and may have written memory that the trace does not show.
--   text VARCHAR: The call as strace prints it: `access("/etc/x", R_OK) = -1 ENOENT (No such file or directory)`.
--   path VARCHAR: Its first argument that is a path, as the program gave it; NULL if it has none.
--   error VARCHAR: As in `ENOENT`; NULL unless it failed.
--   duration_ns: The real time that it took; NULL if it never returned, or the trace lacks its start or has format 1.
CREATE VIEW syscalls AS FROM copal_syscalls();

-- Every signal that was delivered, in time order.
--   time: The tick of its delivery. Look-ups at this time see the state that the signal interrupted.
--   pid, tid: The thread that took it.
--   name VARCHAR: As in `SIGSEGV`.
--   pc: The instruction that faulted, or that was about to run.
--   address: The address of a fault; NULL for any other signal.
CREATE VIEW signals AS FROM copal_signals();

-- Each program that a process ran: one row for each exec, and one from a fork to the child's exec or end.
--   pid, parent_pid: The process and its parent, which is NULL for the first.
--   executable VARCHAR: The path of the program.
--   argv VARCHAR[]: Its arguments, from `argv[1]`, the program's name. A byte that is not UTF-8 reads `\xff`.
--   start_time, end_time: The ticks that started and ended it; the end is NULL if the trace ends first.
--   exit_code: Its status, if the process exited in this program.
--   signal: The number of the signal that killed it, if one did.
CREATE VIEW processes AS FROM copal_processes();

-- Every thread, in the order in which they started.
--   pid, tid: Its ids, which are equal for a main thread.
--   parent_tid: The thread that made it; NULL for the first.
--   start_time, end_time: Its first and last ticks; the end is NULL if the trace ends first.
--   name VARCHAR: The last name that it had, as `ps` shows it; NULL in a trace of format 1.
CREATE VIEW threads AS FROM copal_threads();

-- What was mapped where and when. When part of a mapping changes, that part ends and the rest goes on.
--   pid: The process.
--   start_address, end_address: The first byte, and the one after the last.
--   permissions VARCHAR: As in `/proc/PID/maps`: `r-xp`, `rw-s`.
--   path VARCHAR: A file, or a name such as `[stack]`; NULL for anonymous memory.
--   file_offset: Where the first byte is in the file.
--   start_time, end_time: The ticks that made and ended it; the end is NULL if the trace ends first.
CREATE VIEW mappings AS FROM copal_mappings();

-- Each executable and library that a process loaded.
--   pid: The process.
--   module VARCHAR, path VARCHAR: The file's name, as the other views give it, and its whole path.
--   start_address, end_address: The range that the file is mapped to.
--   load_bias: A run-time address minus the ELF address that `objdump` or `addr2line` uses.
--   build_id VARCHAR: In hex; NULL if it has none.
--   has_debug_info BOOLEAN: Whether the trace has DWARF for it.
--   start_time, end_time: The ticks that loaded and unloaded it; the end is NULL if the trace ends first.
CREATE VIEW modules AS FROM copal_modules();

-- The symbols of each module, aliases included.
--   pid, module VARCHAR: As in `modules`.
--   name VARCHAR, raw_name VARCHAR: Demangled and without parameters, and as the linker sees it.
--   kind VARCHAR: `function`, `ifunc`, `object`, `tls` or `label`.
--   address, size: Its run-time address, which is NULL for `tls`, and its bytes.
--   start_time, end_time: Those of its module.
CREATE VIEW symbols AS FROM copal_symbols();
