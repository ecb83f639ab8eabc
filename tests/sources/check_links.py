#!/usr/bin/env python3
"""Checks that the links and anchors of the README and the docs resolve, and that the source files they name exist.

Usage: check_links.py PROJECT_ROOT
"""

import functools
import pathlib
import re
import sys

FENCED = re.compile(r"^```.*?^```$", re.DOTALL | re.MULTILINE)
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)")
SOURCE_FILE = re.compile(r"`((?:include|runtime|samples|tests|tools)/[\w/]+\.\w+)`")


def prose_of(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


@functools.cache
def anchors_of(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"\]\(.*?\)|[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def faults(root):
    for page in [root / "README.md", *sorted(root.glob("docs/**/*.md"))]:
        text = prose_of(page)
        for name, anchor in LINK.findall(re.sub(r"`[^`]*`", "", text)):
            target = page.parent / name if name else page
            if not target.exists():
                yield f"{page}: it links to {name}, which does not exist"
            elif anchor and anchor not in anchors_of(target):
                yield f"{page}: it links to {name}#{anchor}, and no heading there has that anchor"
        for name in SOURCE_FILE.findall(text):
            if not (root / name).exists():
                yield f"{page}: it names {name}, which does not exist"


sys.exit("\n".join(faults(pathlib.Path(sys.argv[1]))) or None)
