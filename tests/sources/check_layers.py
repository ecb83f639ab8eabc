#!/usr/bin/env python3
"""Checks that includes point only down the layers, and that samples and tools use the public API alone.

Usage: check_layers.py PROJECT_ROOT
"""

import pathlib
import re
import sys

# From the bottom up. Folders that are joined by a plus may include each other, and others on one level may not.
LEVELS = ["base+os+memory", "executor", "task", "future", "driver", "loop", "flow sync", "io", "stream", "net file",
          "process", "tls diagnostics"]
PLACES = {folder: (height, layer)
          for height, level in enumerate(LEVELS) for layer in level.split() for folder in layer.split("+")}
INCLUDE = re.compile(r'^#include (<gyre/(?:detail/)?|")(\w+)/', re.MULTILINE)


def faults(root):
    for top in ("include/gyre", "runtime"):
        for path in sorted((root / top).glob("*/**/*.[ch]pp")):
            layer = path.parent.name
            for opening, included in INCLUDE.findall(path.read_text(encoding="utf-8")):
                if PLACES[included] != PLACES[layer] and PLACES[included][0] >= PLACES[layer][0]:
                    yield f"{path}: {layer} includes {included}, which is not below it"
                if top != "runtime" and opening == '"':
                    yield f"{path}: a public header includes a private one"
    for top in ("samples", "tools/bench"):
        for path in sorted((root / top).glob("**/*.[ch]pp")):
            if re.search("gyre(::|/)detail", path.read_text(encoding="utf-8")):
                yield f"{path}: it reaches into gyre::detail"


sys.exit("\n".join(faults(pathlib.Path(sys.argv[1]))) or None)
