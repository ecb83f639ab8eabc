#!/usr/bin/env python3
"""Checks that includes point only down the layers, and that samples and tools use the public API alone.

Usage: check_layers.py PROJECT_ROOT
"""

import pathlib
import re
import sys

HEIGHTS = {"core": 0, "driver": 1, "loop": 2, "flow": 3, "sync": 3, "io": 4, "tls": 5, "diagnostics": 5}
INCLUDE = re.compile(r'^#include (<gyre/|")(\w+)/', re.MULTILINE)


def faults(root):
    for top in ("include/gyre", "runtime"):
        for path in sorted((root / top).glob("*/**/*.[ch]pp")):
            layer = path.relative_to(root / top).parts[0]
            for opening, included in INCLUDE.findall(path.read_text(encoding="utf-8")):
                if included != layer and HEIGHTS[included] >= HEIGHTS[layer]:
                    yield f"{path}: {layer} includes {included}, which is not below it"
                if top != "runtime" and opening == '"':
                    yield f"{path}: a public header includes a private one"
    for top in ("samples", "tools/bench"):
        for path in sorted((root / top).glob("**/*.[ch]pp")):
            if "gyre::detail" in path.read_text(encoding="utf-8"):
                yield f"{path}: it reaches into gyre::detail"


sys.exit("\n".join(faults(pathlib.Path(sys.argv[1]))) or None)
