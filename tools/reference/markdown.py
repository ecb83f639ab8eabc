"""Turns comments, code and rows into blocks of Markdown."""

import re
import textwrap

TAG = re.compile(r"(?:^| )(Cancellation|Throws|Returns): ", re.MULTILINE)


def filled(text, indent=""):
    """Never breaks a line inside code."""
    text = re.sub(r"`.*?`", lambda code: code[0].replace(" ", "\0"), " ".join(text.split()))
    lines = textwrap.fill(text, 120, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
    return lines.replace("\0", " ")


def code_block(text):
    """The build compiles blocks that are marked `cpp`, and these are not whole code."""
    return f"```c++\n{text}\n```"


def listed(names):
    return ", ".join(f"`{name}`" for name in names)


def table(titles, rows):
    lines = [titles, ["---"] * len(titles), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def split_comment(comment):
    """The paragraphs and examples of a comment, and the text of each tag."""
    blocks, tags = [], {}
    for paragraph in filter(None, "\n".join(comment).split("\n\n")):
        if paragraph.startswith("    "):
            blocks.append(code_block(textwrap.dedent(paragraph)))
            continue
        prose, *tagged = TAG.split(paragraph)
        blocks += [filled(prose)] if prose.strip() else []
        tags |= dict(zip(tagged[::2], tagged[1::2]))
    return blocks, tags


def prose_of(comment):
    blocks, tags = split_comment(comment)
    items = [filled(f"- **{tag}:** {tags[tag]}", "  ") for tag in ("Cancellation", "Throws") if tag in tags]
    return [*blocks, "\n".join(items)] if items else blocks
