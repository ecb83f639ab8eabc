"""Reads the declarations of a header, each with its `///` comment.

This is no parser of C++. It relies on clang-format's layout: a declaration starts a line, and so does a class's
`public:` or `private:`.
"""

import dataclasses
import re

LITERAL = re.compile(r'''"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)'|/\*.*?\*/''')
SCOPE = re.compile(r"(namespace|enum class|class|struct) ([\w:]+)(?: final)?(?: : (.*))?$")
FUNCTION = re.compile(r"[^=({]*?(operator(?:\[ *\]| \w+|[^\w (]+)|~?\w+)\( *\)")
ATTRIBUTE = re.compile(r"\[\[[\w:, ]+\]\] | /\*.*?\*/")


@dataclasses.dataclass
class Declaration:
    """`kind` is namespace, class, struct, enum class, forward, concept, alias, using, function, value, or note, which
    is a comment that stands alone. A blank line or a comment before a declaration makes it start a group."""

    kind: str
    name: str = ""
    template: str = ""
    text: str = ""
    comment: list = dataclasses.field(default_factory=list)
    starts_group: bool = True
    is_public: bool = True
    bases: list = dataclasses.field(default_factory=list)
    members: list = dataclasses.field(default_factory=list)


def outside_brackets(text):
    """`text` with what stands between brackets blanked out, so that a search finds only the outermost level."""
    depth, kept = 0, []
    for each in LITERAL.sub(lambda found: " " * len(found[0]), text):
        depth -= each in ")]}"
        kept.append(each if depth == 0 else " ")
        depth += each in "([{"
    return "".join(kept)


def code_of(line):
    end = LITERAL.sub(lambda found: " " * len(found[0]), line).find("//")
    return (line if end < 0 else line[:end]).strip()


def take_declaration(lines, start):
    depth = 0
    for end in range(start, len(lines)):
        code = LITERAL.sub("", code_of(lines[end]))
        depth += len(re.findall(r"[({]", code)) - len(re.findall(r"[)}]", code))
        if depth == 0 and code.endswith((";", "}")) and not code.startswith("requires"):
            return lines[start : end + 1]
    raise ValueError(f"a declaration does not end: {lines[start]}")


def describe(lines):
    codes = [code for line in lines if (code := code_of(line)) and not code.startswith("#")]
    template = codes.pop(0) if codes[0].startswith("template") else ""
    whole = ATTRIBUTE.sub("", " ".join(code for code in codes if not code.startswith("requires")))
    found = Declaration("value", template=template, text=whole.removesuffix(";"))
    outline = outside_brackets(whole)

    if scope := SCOPE.match(whole.split("{")[0].strip().removesuffix(";")):
        found.kind, found.name, found.text = scope[1], scope[2], whole.split("{")[0].strip()
        found.bases = scope[3].replace("public ", "").split(", ") if scope[3] and scope[1] != "enum class" else []
        if "{" not in whole:
            found.kind = "forward"
        elif scope[1] == "enum class":
            found.members = read_enumerators(lines)
        else:
            opening = next(index for index, line in enumerate(lines) if "{" in code_of(line))
            found.members = read(lines[opening + 1 : -1], is_public=scope[1] != "class")
    elif named := re.match(r"(concept|using) (\w+) =", whole):
        found.kind, found.name = "alias" if named[1] == "using" else "concept", named[2]
        found.text = "\n".join(lines[bool(template) :]).strip().removesuffix(";")
    elif whole.startswith("using "):
        found.kind, found.name = "using", found.text.split("::")[-1]
    elif named := FUNCTION.match(outline.replace("decltype(", " " * len("decltype("))):
        end = re.compile(r"\{| : |;").search(outline, named.end()).start()
        found.kind, found.name, found.text = "function", named[1], whole[:end].strip()
    elif named := re.match(r"[^={]*?(\w+)( =|\{|;)", outline):
        found.name = named[1]
    return found


def trailing_comment(line):
    return [line.split("///<")[1].strip()] if "///<" in line else []


def read_enumerators(lines):
    enumerators = []
    for line in lines:
        names = re.findall(r"\w+", re.sub(r".*\{|\}.*| = \w+", "", code_of(line)))
        enumerators += [Declaration("value", name, comment=trailing_comment(line)) for name in names]
    return enumerators


def read(lines, is_public=True):
    """The declarations of one scope. What follows `// Gyre's own.` in it does not count as public."""
    declarations, comment, starts_group, index = [], [], True, 0
    while index < len(lines):
        line = lines[index].strip()
        taken = [line]
        if line.startswith("///"):
            comment.append(line[4:])
        elif line in ("public:", "protected:", "private:") or line.startswith("// Gyre's own."):
            is_public = line == "public:"
        elif not line:
            if comment:
                declarations.append(Declaration("note", comment=comment, is_public=is_public))
            comment, starts_group = [], True
        elif not line.startswith(("//", "#")):
            taken = take_declaration(lines, index)
            found = describe(taken)
            found.comment = comment or (trailing_comment(taken[-1]) if len(taken) == 1 else [])
            found.starts_group, found.is_public = starts_group or bool(comment), is_public
            declarations.append(found)
            comment, starts_group = [], False
        index += len(taken)
    return declarations


def in_namespace(declarations, wanted, prefix=""):
    """The declarations that stand directly in the namespace with the full name `wanted`."""
    for each in declarations:
        if each.kind == "namespace":
            yield from in_namespace(each.members, wanted, f"{prefix}::{each.name}".lstrip(":"))
        elif prefix == wanted:
            yield each
