#!/usr/bin/env python3
"""Checks that the runtime reads clocks, starts threads, blocks and calls the kernel each through one place.

Usage: check_seams.py PROJECT_ROOT
"""

import pathlib
import re
import sys

# These are words of Gyre's too, so only the spelling with `::` in front is surely the system's.
COMMON_WORDS = {"bind", "close", "connect", "open", "poll", "read", "socket", "unlink", "write"}


def faults(runtime):
    calls = set(re.findall(r"using ::(\w+);", (runtime / "os/sys.hpp").read_text(encoding="utf-8")))
    bare_call = rf"(?<![\w.>:])(::({'|'.join(calls)})|{'|'.join(calls - COMMON_WORDS)})\("
    seams = [
        (r"_clock::now\(\)(?<!loop_clock::now\(\))|clock_gettime", "base/real_time.hpp", ()),
        (r"std::j?thread[({]|pthread_create", "os/threads.cpp", ()),
        (r"this_thread::(sleep|yield)|condition_variable", "os/blocking.hpp", ()),
        (bare_call, "os/sys.hpp", ("os", "driver")),
    ]
    for path in sorted(runtime.glob("*/*.[ch]pp")):
        code = re.sub(r"//.*", "", path.read_text(encoding="utf-8"))
        for pattern, home, exempt in seams:
            if path != runtime / home and path.parent.name not in exempt and (found := re.search(pattern, code)):
                yield f"{path}: {found[0]} has to go through {home}"


sys.exit("\n".join(faults(pathlib.Path(sys.argv[1]) / "runtime")) or None)
