#!/usr/bin/env python3
"""Writes every cpp block of some Markdown pages into one source file, each block in a namespace of its own.

Usage: extract_examples.py OUTPUT PAGE... [--without HEADER]...
A page that includes a header named by --without is left out.
"""

import argparse
import pathlib
import re

PRELUDE = """\
#include <gyre/gyre.hpp>
#include <fmt/format.h>
#include <array>
#include <functional>
#include <map>
#include <vector>
"""
BLOCK = re.compile(r"^```cpp\n(.*?)^```$", re.DOTALL | re.MULTILINE)
INCLUDE = re.compile(r"^#include .*$", re.MULTILINE)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("output", type=pathlib.Path)
    parser.add_argument("pages", type=pathlib.Path, nargs="+")
    parser.add_argument("--without", action="append", default=[])
    arguments = parser.parse_args()

    includes, bodies = [], []
    for page in arguments.pages:
        text = page.read_text(encoding="utf-8")
        if any(f"#include <{header}>" in text for header in arguments.without):
            continue
        for block in BLOCK.finditer(text):
            includes += INCLUDE.findall(block[1])
            line = text.count("\n", 0, block.start(1)) + 1
            # Only the real main may end without a return.
            code = INCLUDE.sub("", block[1]).replace("int main(", "auto main(")
            bodies.append(f'namespace example_{len(bodies)} {{\n#line {line} "{page}"\n{code}}}\n')
    parts = [PRELUDE, *includes, "using namespace std::chrono_literals;", *bodies]
    arguments.output.write_text("\n".join(parts), encoding="utf-8")


main()
