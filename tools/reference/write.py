#!/usr/bin/env python3
"""Writes docs/reference from the `///` comments of the public headers. With --check, only reports what is stale.

Either way it fails on a public name without a comment, a wait without a `Cancellation:` line, or a signature that would
show a type of Gyre's own. docs/architecture.md says how to write the comments.
"""

import pathlib
import re
import sys

from api import TYPES, Api, groups_of, is_constructor, is_field, names_of
from markdown import code_block, filled, listed, prose_of, split_comment, table
from pages import INDEX, PAGES
from signatures import Notation

ROOT = pathlib.Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
NOTICE = "<!-- Made from the headers' comments by `tools/dev reference`. Edit those, not this page. -->"
# Functions that only serve an enumeration. They come last, and stay out of the index.
MINOR = ("make_error_code", "operator|", "to_string", "tls_category")


def place_in_section(group):
    return group[0].name in MINOR, any(map(is_field, group[0].members))


class Reference:
    def __init__(self):
        self.api = Api(ROOT / "include/gyre")
        self.notation = Notation(self.api.internals)
        self.faults = []
        self.places = {}  # The page and the anchor of each name.
        self.homes = {}  # For each base of Gyre's own, the class under which its members are listed.
        self.page = self.header = ""  # What is being written, and from what.

    def fault(self, name, complaint):
        self.faults.append(f"include/gyre/{self.header}.hpp: {name} {complaint}")

    def link(self, name):
        page, anchor = self.places[name]
        return f"[`{name}`]({'' if page == self.page else page + '.md'}#{anchor})"

    def entry(self, group):
        """Some signatures, and their comment."""
        first = group[0]
        blocks, tags = split_comment(first.comment)
        returns = " ".join(tags.get("Returns", "").split()).strip("`.")
        code = "\n".join(self.notation.signature(each, returns) for each in group)
        if not blocks and not is_constructor(first):
            self.fault(first.name, "has no comment that says what it does")
        if re.search(r"detail::|_awaiter\b|^(static )?(decltype\(auto\)|auto) ", code, re.MULTILINE):
            self.fault(first.name, "would show a type that users cannot name; add a line like Returns: `wait<int>`.")
        is_awaited = re.search(r"^(static )?(wait|task)<", code, re.MULTILINE)
        if is_awaited and "Cancellation" not in tags and not "".join(blocks).startswith("The same"):
            self.fault(first.name, "is awaited, and has no `Cancellation:` line")
        return [code_block(code), *prose_of(first.comment)]

    def fields(self, owner, fields):
        if owner.kind == "enum class":
            rows = [{"Value": f"`{each.name}`"} for each in fields]
        else:
            rows = [dict(zip(("Member", "Type", "Default"), self.notation.field(each))) for each in fields]
        for row, each in zip(rows, fields):
            row["Meaning"] = " ".join(each.comment)
        titles = [title for title in rows[0] if any(row[title] for row in rows)]
        if "Default" in titles and not owner.name.endswith(("_options", "_format")):
            titles.remove("Default")
        if titles == ["Value"]:
            return f"Its values are {listed(names_of(fields))}."
        return table(titles, [[row[title] for title in titles] for row in rows])

    def calls(self, owner, members):
        previous = []
        for group in groups_of(members):
            if (names := names_of(group)) != previous:
                yield "#### " + listed([f"{owner.name}::{names[0]}", *names[1:]])
            previous = names
            yield from self.entry(group)

    def inheritance(self, owner):
        """The bases of Gyre's own that are listed with this class, and the names that it shares with earlier ones."""
        own, shared = [], {}
        for base in self.api.ancestry(owner) if ": public" in owner.text else []:
            if (home := self.homes.setdefault(base.name, owner.name)) == owner.name:
                own.append(base)
            else:
                shared.setdefault(home, []).extend(names_of(self.api.members_of(base)))
        return own, shared

    def type(self, owner):
        if not owner.comment:
            self.fault(owner.name, "has no comment")
        bases = ", ".join(f"public {base}" for base in owner.bases if not base.startswith("detail::"))
        if owner.template or bases:
            head = f"{owner.kind} {owner.name}{' : ' if bases else ''}{bases};"
            yield code_block(f"{self.notation.rewrite(owner.template)}\n{head}".strip())

        own, shared = self.inheritance(owner)
        members = [member for each in [owner, *own] for member in self.api.members_of(each)]
        yield from prose_of(owner.comment)
        if notes := [line for each in [*own, *members] if each in own or each.kind == "note" for line in each.comment]:
            yield from prose_of(notes)
        for home, names in shared.items():
            yield filled(f"It has these calls as {self.link(home)} does: {listed(names)}.")
        if traits := " ".join(self.api.traits_of(owner)):
            yield f"*{traits}*"
        if fields := list(filter(is_field, members)):
            yield self.fields(owner, fields)
        yield from self.calls(owner, [each for each in members if not is_field(each) and each.kind != "note"])

    def section(self, headers):
        """Plain data comes after the calls that use it. Neighbouring overloads share a heading."""
        groups = [(header, group) for header in headers for group in groups_of(self.api.public.pop(header))]
        previous = []
        for header, group in sorted(groups, key=lambda each: place_in_section(each[1])):
            self.header, names = header, names_of(group)
            if names and names != previous:
                yield f"### {listed(names)}"
                self.places |= {name: (self.page, "-".join(names)) for name in names if name not in MINOR}
            previous = names
            if group[0].kind in TYPES:
                yield from self.type(group[0])
            else:
                yield from self.entry(group) if names else prose_of(group[0].comment)

    def pages(self):
        texts, index = {}, []
        for page, (title, guides, sections) in PAGES.items():
            titles = {guide: (DOCS / f"{guide}.md").read_text(encoding="utf-8").split("\n")[0][2:] for guide in guides}
            links = ", ".join(f"[{each}](../{guide}.md)" for guide, each in titles.items())
            texts[page] = [f"# {title}", f"[Index and notation](README.md). In the manual: {links}."]
            rows = []
            for heading, headers in sections.items():
                known, self.page = len(self.places), page
                texts[page] += [f"## {heading}", *self.section(headers)]
                self.page = "README"
                rows.append(filled(f"- {heading}: {', '.join(map(self.link, list(self.places)[known:]))}", "  "))
            index += [f"## [{title}]({page}.md)", "\n".join(rows)]
        texts["README"] = [INDEX.format(names="\n\n".join(index)).strip()]

        for header, left in self.api.public.items():
            if left:
                self.header = header
                self.fault(left[0].name, "is on no page; add the header to tools/reference/pages.py")
        return {DOCS / f"reference/{page}.md": "\n\n".join([NOTICE, *blocks]) + "\n" for page, blocks in texts.items()}


def main():
    reference = Reference()
    pages = reference.pages()
    for path in sorted({*pages, *DOCS.glob("reference/*.md")}):
        if path.exists() and path.read_text(encoding="utf-8") == pages.get(path):
            continue
        if sys.argv[1:] == ["--check"]:
            reference.faults.append(f"{path.relative_to(ROOT)} is stale; run tools/dev reference")
        elif path in pages:
            path.write_text(pages[path], encoding="utf-8")
        else:
            path.unlink()
    return "\n".join(reference.faults) or None


sys.exit(main())
