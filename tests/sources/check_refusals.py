#!/usr/bin/env python3
"""Compiles refused.cpp once with all its marked lines turned on, and checks that each is refused in the right words.

Usage: check_refusals.py SOURCE IS_GCC_12 COMPILER [ARGUMENT]...
"""

import pathlib
import re
import subprocess
import sys

MARK = re.compile(r"// \[(.+?)\] ")

source, is_gcc_12, *compiler = sys.argv[1:]
lines = pathlib.Path(source).read_text(encoding="utf-8").splitlines()
marks = {number: found[1] for number, line in enumerate(lines, 1) if (found := MARK.search(line))}
expected = {number: words for number, words in marks.items() if words != "g++ 12" or is_gcc_12 == "true"}

output = subprocess.run(
    [*compiler, "-std=c++20", "-fsyntax-only", "-w", "-x", "c++", "-"],
    input="\n".join(MARK.sub("", line) for line in lines),
    capture_output=True,
    text=True,
).stderr

# g++ names the user's line before the failed assertion, and clang after it.
reports = re.split(r"(?m)(?<=\n)(?=.*: error: )" if "clang" in " ".join(compiler) else r"(?m)^.*: In instantiation", output)
faults = []
for number in marks:
    own = [report for report in reports if f"<stdin>:{number}:" in report]
    if number not in expected and own:
        faults.append(f"line {number} should compile")
    if number in expected and not any("static assert" in each and expected[number] in each for each in own):
        faults.append(f"line {number} should be refused with the words {expected[number]!r}")
faults += [f"line {each} should compile" for each in re.findall(r"<stdin>:(\d+):", output) if int(each) > max(marks)]
sys.exit("\n".join([output, *faults]) if faults else None)
