"""For a live gdb. At each stop that $STOPS lists, prints an expression and a value for each number within reach."""

import itertools
import os
from collections.abc import Iterator

import gdb

DEPTH = 4
WIDTH = 6
NUMBERS = (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR, gdb.TYPE_CODE_BOOL, gdb.TYPE_CODE_ENUM)
SEQUENCES = ("std::vector<", "std::deque<", "std::__cxx11::list<", "std::set<")


def is_constructed(vector: gdb.Value) -> bool:
    """Before its constructor has run, gdb takes whatever a vector's pointers hold for its elements."""
    start, finish, end = (vector["_M_impl"][name] for name in ("_M_start", "_M_finish", "_M_end_of_storage"))
    size = start.type.strip_typedefs().target().sizeof
    return 0 < int(start) <= int(finish) <= int(end) and (int(finish) - int(start)) % size == 0


def leaves(path: str, value: gdb.Value, depth: int) -> Iterator[tuple[str, int]]:
    kind = value.type.strip_typedefs().unqualified()
    name = kind.tag or ""
    if kind.code in NUMBERS:
        yield path, int(value)
    elif depth == 0:
        return
    elif kind.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
        yield from leaves(path, value.referenced_value(), depth)
    elif kind.code == gdb.TYPE_CODE_PTR and path == "this":
        yield from leaves("(*this)", value.dereference(), depth)
    elif kind.code == gdb.TYPE_CODE_ARRAY:
        for i in range(min(WIDTH, kind.range()[1] + 1)):
            yield from leaves(f"{path}[{i}]", value[i], depth - 1)
    elif name.startswith("std::__cxx11::basic_string<char,") and name.endswith(">"):
        text = gdb.default_visualizer(value).to_string()
        yield f"{path}.size()", text.length
        for i in range(min(WIDTH, text.length)):
            yield f"{path}[{i}]", int(value["_M_dataplus"]["_M_p"][i])
    elif name.startswith("std::vector<") and not is_constructed(value):
        return
    elif name.startswith(SEQUENCES) and name.endswith(">"):
        for i, (_, child) in enumerate(itertools.islice(gdb.default_visualizer(value).children(), WIDTH)):
            yield from leaves(f"{path}[{i}]", gdb.Value(child), depth - 1)
    elif kind.code == gdb.TYPE_CODE_STRUCT:
        for field in kind.fields():
            if field.name and hasattr(field, "bitpos") and not field.is_base_class and not field.artificial:
                yield from guarded(f"{path}.{field.name}", value[field], depth - 1)


def guarded(path: str, value: gdb.Value, depth: int) -> Iterator[tuple[str, int]]:
    try:
        yield from leaves(path, value, depth)
    except (gdb.error, OverflowError, RuntimeError):
        return


def report(time: str) -> None:
    frame = gdb.newest_frame()
    line = frame.find_sal().line
    seen = set()
    block = frame.block()
    # On a function's first line gdb shows what the slots of its parameters held before.
    function = block
    while function.function is None:
        function = function.superblock
    while block is not None and line != gdb.find_pc_line(function.start).line:
        for symbol in block:
            if (symbol.is_argument or symbol.is_variable) and symbol.name not in seen:
                seen.add(symbol.name)
                if symbol.name.isidentifier() and (symbol.is_argument or symbol.line < line):
                    for path, number in guarded(symbol.name, symbol.value(frame), DEPTH):
                        print(f"leaf\t{time}\t{frame.name()}\t{path}\t{number}")
        block = None if block.function is not None else block.superblock


# Each stop is a time, a pc, and how often that pc has run before.
for stop in os.environ["STOPS"].split():
    time, pc, earlier = stop.split(",")
    point = gdb.Breakpoint(f"*{pc}", temporary=True)
    point.ignore_count = int(earlier)
    point.commands = f"silent\npython report('{time}')\ncontinue"
