# Prints the frames of variables.cpp, and their variables that are not addresses, at each probe.
import gdb

gdb.execute("break *probe")
gdb.execute("handle SIGUSR1 nostop noprint pass")
gdb.execute("run")
stop = 0
while gdb.selected_inferior().pid:
    frame = gdb.newest_frame()
    while frame:
        place = frame.find_sal()
        name = frame.name().split("(")[0] if frame.name() else ""
        if frame.type() == gdb.SIGTRAMP_FRAME:
            print("frame", stop, "<signal handler called>")
        elif place.symtab and place.symtab.filename.endswith("variables.cpp"):
            print("frame", stop, name, place.line, frame.pc())
            block = frame.block()
            while block:
                for symbol in block:
                    if symbol.name in ("levels", "scale", "point", "kept", "doubled", "code", "difference", "number"):
                        print("local", stop, place.line, symbol.name, symbol.value(frame))
                block = None if block.function else block.superblock
        frame = frame.older()
    stop += 1
    gdb.execute("continue")
