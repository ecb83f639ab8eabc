"""Picks out of the headers what users see."""

import dataclasses
import re

import declarations

TYPES = ("class", "struct", "enum class")


def is_shown(member, owner):
    """Leaves out the machinery of coroutines, the form with four optional arguments, and plain special members."""
    if not member.is_public or member.kind in ("forward", "using"):
        return False
    if re.search(r"class A = (detail::)?none", member.template):
        return False
    if owner and (member.kind in TYPES or member.name in ("promise_type", "what")):
        return False
    special = rf"~{owner}\(\)|(constexpr )?{owner}\(((const )?{owner}&&?( \w+)?)?\)|{owner}& operator="
    return bool(member.comment) or not (owner and re.match(special, member.text))


def shown(members, owner=""):
    """A member that is left out hands its comment, and the start of its group, to the next."""
    hidden = None
    for member in members:
        if hidden and not member.starts_group:
            member = dataclasses.replace(member, comment=hidden.comment, starts_group=hidden.starts_group)
        hidden = None if is_shown(member, owner) else member
        if not hidden:
            yield member


def groups_of(members):
    """Runs of declarations that share one comment. Overloads that follow without a comment of their own join in."""
    groups = []
    for each in members:
        if groups and not each.comment and (not each.starts_group or each.name == groups[-1][-1].name):
            groups[-1].append(each)
        else:
            groups.append([each])
    return groups


def names_of(members):
    return [name for name in dict.fromkeys(each.name for each in members) if name]


def is_field(member):
    return member.is_public and member.kind == "value" and not member.text.startswith("static")


def is_constructor(member):
    return "operator" not in member.name and re.match(rf"(explicit |constexpr )*{member.name}\(", member.text)


class Api:
    def __init__(self, folder):
        self.public = {}  # The declarations of each header, such as `task/task`.
        self.internals = {}  # The types of `gyre::detail`, by name.
        for path in sorted(folder.glob("*/**/*.hpp")):
            scopes = declarations.read(path.read_text(encoding="utf-8").splitlines())
            names = list(declarations.in_namespace(scopes, "gyre"))
            first_heads = {each.name: each.template for each in reversed(names)}  # Only these have default arguments.
            for each in names:
                each.template = first_heads[each.name] if each.kind == "class" else each.template
            self.public[path.relative_to(folder).with_suffix("").as_posix()] = list(shown(names))
            internals = declarations.in_namespace(scopes, "gyre::detail")
            self.internals |= {each.name: each for each in internals if each.kind in TYPES}

    def ancestry(self, owner):
        """The class's bases of Gyre's own, nearest first."""
        for name in owner.bases:
            if base := self.internals.get(name.removeprefix("detail::")):
                yield from [base, *self.ancestry(base)]

    def members_of(self, owner):
        """Those that are shown, with `using` declarations and private aliases replaced by what they stand for."""
        borrowed = {each.name for each in owner.members if each.kind == "using"}
        members = list(shown(owner.members, owner.name))
        members += [each for base in self.ancestry(owner) for each in base.members if each.name in borrowed]
        private = (each for each in owner.members if each.kind == "alias" and not each.is_public)
        aliases = {each.name: each.text.split(" = ")[1] for each in private}
        return [
            dataclasses.replace(each, text=re.sub(r"\w+", lambda word: aliases.get(word[0], word[0]), each.text))
            for each in members
        ]

    def traits_of(self, owner):
        """What the special members that are left out would have said."""
        public = [each.text.removeprefix("constexpr ") for each in owner.members if each.is_public and not each.comment]
        if f"{owner.name}() = default" in public:
            yield "Has a default constructor."
        texts = "\n".join(member.text for each in [owner, *self.ancestry(owner)] for member in each.members)
        if re.search(r"^(\w+)\(\1&&\) = delete", texts, re.MULTILINE):
            yield "Cannot be copied or moved."
        elif re.search(r"^(\w+)\(\1&&", texts, re.MULTILINE):
            yield "Can be moved, but not copied."
