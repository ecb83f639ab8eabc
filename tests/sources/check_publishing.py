#!/usr/bin/env python3
"""Checks how the benchmark publishes figures, on made-up samples and a page of its own."""

import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools/bench"))

from harness import publish
from harness.model import BenchError, Samples
from harness.record import Record
from harness.rows import HEADLINES, ROWS, SECTIONS

PAGE = "Before.\n\n<!-- figures: Executor -->\nStale.\n<!-- end of figures -->\n\nAfter.\n"


def run(row, gcc, clang, asio, machine="One", failures=None):
    figures = {"ns": {"gyre": [gcc, gcc * 3], "gyre-clang": [clang], "asio": [asio]}}
    return Record({"Machine": machine}, [], {row: Samples(figures, failures or {})})


class Publishing(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        publish.ROOT = Path(folder.name)
        publish.PAGE, publish.CHART, publish.PUBLISHED = (publish.ROOT / name for name in ("page", "chart", "samples"))
        publish.PAGE.write_text(PAGE)
        publish.publish(run("yield", 10, 25, 100))

    def test_each_compiler_is_judged_by_its_best_round(self):
        self.assertIn("| 10.0x / **4.0x** | 5x |", publish.PAGE.read_text())
        self.assertIn("10.0x", list(ElementTree.parse(publish.CHART).getroot().itertext()))

    def test_only_what_is_between_the_marks_changes(self):
        page = publish.PAGE.read_text()
        self.assertTrue(page.startswith("Before.\n") and "\nAfter.\n" in page and "Stale" not in page)

    def test_rows_that_were_not_measured_or_that_failed_keep_their_figures(self):
        publish.publish(run("hop", 1, 1, 30))
        publish.publish(run("yield", 1, 1, 77, failures={"tokio": "crashed"}))
        self.assertIn("30x / 30x", publish.PAGE.read_text())
        self.assertIn("10.0x / **4.0x**", publish.PAGE.read_text())

    def test_figures_of_two_machines_are_not_mixed(self):
        with self.assertRaisesRegex(BenchError, "measure every row"):
            publish.publish(run("hop", 1, 1, 30, machine="Another"))
        publish.publish(run("yield", 1, 1, 30, machine="Another"))
        self.assertIn("Another", publish.PAGE.read_text())

    def test_a_run_with_a_caveat_is_refused(self):
        with self.assertRaisesRegex(BenchError, "netty was left out"):
            publish.publish(Record(caveats=["netty was left out"]))

    def test_names_are_unique_and_every_headline_is_a_row(self):
        self.assertEqual(len(ROWS), sum(len(section.rows) for section in SECTIONS))
        self.assertLessEqual(HEADLINES.keys(), ROWS.keys())
        for row in ROWS.values():
            self.assertEqual(len({metric.unit for metric in row.metrics}), len(row.metrics), row.name)


unittest.main()
