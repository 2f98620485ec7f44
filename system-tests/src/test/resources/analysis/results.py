# Prints what each function named gives_... returns.
import gdb

gdb.execute("set print symbol off")
gdb.execute("rbreak ^gives_", to_string=True)
gdb.execute("run")
while gdb.selected_inferior().pid:
    name = gdb.newest_frame().name().split("(")[0]
    gdb.execute("disable")
    values = gdb.history_count()
    gdb.execute("finish")
    print("result", name, gdb.history(0) if gdb.history_count() > values else "void")
    gdb.execute("enable")
    gdb.execute("continue")
