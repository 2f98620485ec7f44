# What gdb reads before it connects to a recording.

set sysroot target:
set non-stop off
# The first look-up in a large trace can take longer than the default.
set remotetimeout 600

# The server refuses these too, but gdb's own messages say why.
set may-write-memory off
set may-call-functions off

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
