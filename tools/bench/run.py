#!/usr/bin/env python3
"""Measures Gyre against its peers, and prints each contestant's best round beside the goal.

Gyre takes part as built by g++, by clang, and by g++ as a shared library. A ratio above 1 means that it is faster.
The exit status is 1 if a program failed, but not if a goal was missed.
"""

import argparse
import os
import resource
import signal
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from harness import publish, report, versions
from harness.contestants import CONTESTANTS
from harness.load import load_program
from harness.model import BenchError, Contestant, Row, Samples
from harness.record import Record
from harness.results import results_of
from harness.rounds import measure
from harness.rows import SECTIONS
from harness.toolchains import ROOT, is_optimized, meson_folder

# Each row that is wanted, and who takes part in it.
Plan = list[tuple[Row, list[Contestant]]]


def parse_arguments() -> argparse.Namespace:
    listing = " ".join(f"{section.title}: {', '.join(row.name for row in section.rows)}." for section in SECTIONS)
    parser = argparse.ArgumentParser(prog="tools/dev bench", description=__doc__, epilog=listing)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help="a row, a section's title, or a pattern such as 'echo-*' (default: all)")
    add("--rounds", type=int, default=5, metavar="N", help="rounds for each row (default: 5)")
    add("--json", type=Path, metavar="FILE", help="also write every sample to this file")
    add("--from", dest="saved", type=Path, metavar="FILE", help="measure nothing; take the samples that --json wrote")
    add("--publish", action="store_true", help="put these rows into docs/performance.md and docs/speed.svg")
    add(
        "--without",
        action="append",
        default=[],
        choices=[contestant.name for contestant in CONTESTANTS],
        help="leave a contestant out; may be repeated",
    )
    add(
        "--build",
        type=Path,
        default=ROOT / "build-bench",
        metavar="DIR",
        help="the build folder for g++, beside DIR-clang and DIR-shared (default: build-bench)",
    )
    arguments = parser.parse_intermixed_args()
    if arguments.rounds < 1:
        parser.error(f"--rounds is {arguments.rounds}; it must be at least 1")
    if arguments.json and (arguments.json.is_dir() or not arguments.json.parent.is_dir()):
        parser.error(f"--json: {arguments.json} must be a file in a folder that exists")
    if arguments.without and (arguments.publish or arguments.saved):
        parser.error("--without cannot go with --publish or --from")
    for pattern in arguments.rows:
        if not make_plan([pattern], []):
            parser.error(f"no row or section matches {pattern}; --help lists them")
    return arguments


def make_plan(patterns: list[str], without: list[str]) -> Plan:
    def wanted(*names: str) -> bool:
        return not patterns or any(fnmatchcase(name, pattern) for name in names for pattern in patterns)

    return [
        (
            row,
            [
                each
                for each in CONTESTANTS
                if row.job in each.jobs and section.admits(each) and each.name not in without
            ],
        )
        for section in SECTIONS
        for row in section.rows
        if wanted(row.name, section.title)
    ]


def taking_part(plan: Plan) -> list[Contestant]:
    return [contestant for contestant in CONTESTANTS if any(contestant in entrants for _, entrants in plan)]


def prepare(plan: Plan, build: Path, without: list[str]) -> Record:
    """Builds or finds every program, so that a missing one stops the run before it has taken any time."""
    record = Record({"Machine": versions.machine()}, [f"{name} was left out" for name in without])
    if os.environ.get("GYRE_DRIVER", "automatic") != "automatic":
        record.caveats.append("GYRE_DRIVER was set")
    for contestant in taking_part(plan):
        try:
            for job in sorted({row.job for row, entrants in plan if contestant in entrants}):
                contestant.jobs[job](build)
            record.setup[contestant.title] = contestant.version(build)
        except BenchError as error:
            raise BenchError(f"{error}\nTo run the others, pass --without {contestant.name}.") from None
        if contestant.build and not is_optimized(meson_folder(build, contestant.build)):
            record.caveats.append(f"{contestant.name} is unoptimized or sanitized")
            print(f"warning: {record.caveats[-1]}, so its figures mean little", file=sys.stderr)
    if any(row.job in ("echo", "kv") for row, _ in plan):
        load_program(build)
    return record


def allow_many_connections() -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def main() -> int:
    arguments = parse_arguments()
    build = arguments.build.resolve()
    plan = make_plan(arguments.rows, arguments.without)
    saved = Record.load(arguments.saved) if arguments.saved else None
    if saved:
        plan = [(row, entrants) for row, entrants in plan if row.name in saved.rows]
        if not plan:
            raise BenchError(f"{arguments.saved} has none of these rows")
        record = Record(saved.setup, saved.caveats)
    else:
        record = prepare(plan, build, arguments.without)
        allow_many_connections()
    if arguments.publish:  # A refusal is better now than after the run.
        publish.merged(Record(record.setup, record.caveats, {row.name: Samples() for row, _ in plan}))

    columns = taking_part(plan)
    print(report.heading(columns), flush=True)
    for row, entrants in plan:
        samples = saved.rows[row.name] if saved else measure(row, entrants, build, arguments.rounds)
        record.rows[row.name] = samples
        if arguments.json:
            record.save(arguments.json)  # After each row, so that an interrupted run leaves what it has.
        for result in results_of(row, samples):
            print(report.table_line(row, result, columns), flush=True)
        for name, failure in samples.failures.items():
            print(f"{row.name}: {name}: {failure}", file=sys.stderr)

    if arguments.publish:
        publish.publish(record)
    return 1 if any(samples.failures for samples in record.rows.values()) else 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Unwinding is what stops the children.
    try:
        sys.exit(main())
    except (BenchError, OSError) as error:
        sys.exit(f"tools/dev bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
