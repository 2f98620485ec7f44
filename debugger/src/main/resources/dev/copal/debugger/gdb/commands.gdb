# What gdb reads before it connects to a recording.

set sysroot target:
set non-stop off
# The first look-up in a large trace can take longer than the default.
set remotetimeout 600

# After a call that was stopped, gdb forgets its dummy frame and selects the frame that it had.
if $_gdb_major < 15
  set unwindonsignal on
else
  set unwind-on-signal on
end

define when
  printf "time %ld\n", $copal_time
end
document when
Show the time of this stop, which is also in $copal_time.
"monitor when" adds the process, the thread and any signal.
end

define goto-time
  if $argc == 1
    eval "monitor goto %ld", (long) ($arg0)
    continue
  else
    help goto-time
  end
end
document goto-time
Go to a time of the recording, in the process and thread that run then.
Usage: goto-time TIME
TIME is an expression without spaces, such as 5000000 or $copal_time-10.
end

# Functions run in a copy of the process, which must last until their result has been printed and no
# longer. The protocol does not say when that is, or whether it is the user who asks. These hooks do.
define copal-begin
  if $_thread
    copal-end
    monitor calls begin
  end
end
document copal-begin
Used by hooks: a command that may call functions starts.
end

define copal-end
  if $_thread
    monitor calls end
    # This empties the cache, which may have bytes of the copy.
    set stack-cache off
    set stack-cache on
  end
end
document copal-end
Throw away what called functions have changed.
end

define hook-print
  copal-begin
end
define hookpost-print
  copal-end
end
define hook-call
  copal-begin
end
define hookpost-call
  copal-end
end
define hook-output
  copal-begin
end
define hookpost-output
  copal-end
end
define hook-printf
  copal-begin
end
define hookpost-printf
  copal-end
end
define hook-x
  copal-begin
end
define hookpost-x
  copal-end
end
define hook-set
  copal-begin
end
define hookpost-set
  copal-end
end
define set hook-variable
  copal-begin
end
define set hookpost-variable
  copal-end
end

# A command that fails does not reach its second hook. $_regex is there if Python is.
if $_isvoid($_regex) == 0
  python gdb.events.before_prompt.connect(lambda: gdb.selected_thread() and gdb.selected_thread().is_stopped() and gdb.execute("copal-end"))
end
