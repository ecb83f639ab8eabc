#!/usr/bin/env python3
"""Measures Gyre against its peers, and prints each contestant's best round beside the goal.

A ratio above 1 means that Gyre is faster. The exit status is 1 if a program failed, but not if a goal was missed.
"""

import argparse
import json
import resource
import signal
import sys
from pathlib import Path

from harness import report
from harness.contestants import CONTESTANTS
from harness.model import BenchError
from harness.rounds import measure
from harness.rows import ROWS
from harness.toolchains import is_optimized


def parse_arguments() -> argparse.Namespace:
    row_names = [row.name for row in ROWS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", required=True, type=Path, metavar="BUILD_DIR", help="a compiled Meson build folder")
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="rounds for each row (default: 5)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every sample to this file")
    parser.add_argument(
        "--without",
        action="append",
        default=[],
        choices=[contestant.name for contestant in CONTESTANTS],
        help="leave a contestant out; may be repeated",
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(row_names)} (default: all)")
    arguments = parser.parse_intermixed_args()
    if arguments.rounds < 1:
        parser.error(f"--rounds is {arguments.rounds}; it must be at least 1")
    if arguments.json and not arguments.json.parent.is_dir():
        parser.error(f"--json: there is no folder {arguments.json.parent}")
    for name in arguments.rows:
        if name not in row_names:
            parser.error(f"there is no row named {name}; the rows are {', '.join(row_names)}")
    return arguments


def prepare(contestants, rows, build: Path) -> None:
    """Builds or finds every contestant, so that a missing one stops the run before it has taken any time."""
    if not is_optimized(build):
        print(f"warning: {build} is unoptimized or sanitized, so its figures mean little", file=sys.stderr)
    for contestant in contestants:
        for job in sorted({row.job for row in rows} & contestant.jobs.keys()):
            try:
                contestant.jobs[job](build)
            except BenchError as error:
                raise BenchError(f"{error}\nTo run the others, pass --without {contestant.name}.") from None


def allow_many_connections() -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def main() -> int:
    arguments = parse_arguments()
    build = arguments.build.resolve()
    rows = [row for row in ROWS if not arguments.rows or row.name in arguments.rows]
    contestants = [contestant for contestant in CONTESTANTS if contestant.name not in arguments.without]
    prepare(contestants, rows, build)
    allow_many_connections()

    results = []
    print(report.heading(contestants), flush=True)
    for row in rows:
        measured = measure(row, contestants, build, arguments.rounds)
        print("\n".join(map(report.table_line, measured)), flush=True)
        for name, failure in measured[0].failures.items():
            print(f"{row.name}: {name}: {failure}", file=sys.stderr)
        results += measured

    if arguments.json:
        arguments.json.write_text(json.dumps(report.as_json(results, arguments.rounds), indent=2) + "\n")
    return 1 if any(result.failures for result in results) else 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Unwinding is what stops the children.
    try:
        sys.exit(main())
    except (BenchError, OSError) as error:
        sys.exit(f"run.py: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
