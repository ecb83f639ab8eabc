"""Rewrites declarations as a user thinks of them, in the notation that the reference's index explains."""

import re

WIDTH = 116

REWRITES = [
    (r", (detail::)?call_site site = \{\}|std::source_location site = [\w:]+\(\)", ""),
    (r"detail::(non_void|loan)<T>", "T"),
    (r"detail::unique_function", "callable"),
    (r"detail::(awaited|awaitable_range|awaitable|awaits_to|byte_range)\b", r"\1"),
    (r"\binline |\bgyre::| (override|final|= default)\b", ""),
    (r"std::size_t\{(\d+)\} << 10", r"\1 KiB"),
    (r"std::size_t\{(\d+)\} << 20", r"\1 MiB"),
    (r"std::chrono::seconds\((\d+)\)", r"\1s"),
    (r"std::chrono::milliseconds\((\d+)\)", r"\1ms"),
    (r"std::chrono::microseconds\((\d+)\)", r"\1us"),
    (r"<void>", "<>"),
]


class Notation:
    def __init__(self, internals):
        """`internals` are the declarations of `gyre::detail`, by name."""
        self.internals = internals

    def value_of_wait(self, name, argument):
        """What the wait class `name` gives, as its `take` or that of a base declares. None if it is no wait."""
        wait = self.internals.get(name)
        for member in wait.members if wait else []:
            if member.name in ("take", "await_resume"):
                value = member.text.split(f" {member.name}(")[0]
                parameter = re.search(r"(\w+)>$", wait.template)
                return re.sub(rf"\b{parameter[1]}\b", argument, value) if parameter else value
        return self.value_of_wait(wait.bases[0], argument) if wait and wait.bases else None

    def rewrite(self, text):
        def as_wait(found):
            value = self.value_of_wait(found[1], found[2] or "")
            return found[0] if value is None else f"wait<{value}>"

        text = re.sub(r"(?:detail::)?\b(\w+_(?:wait|awaiter))\b(?:<([\w:]+)>)?", as_wait, text)
        for pattern, replacement in REWRITES:
            text = re.sub(pattern, replacement, text)
        return text

    def signature(self, declaration, returns=None):
        """`returns` takes the place of the declared return type."""
        text = declaration.text
        if returns:
            text = re.sub(rf"^(static )?.*? (?={declaration.name}\()", rf"\g<1>{returns} ", text)
        lines = [self.rewrite(declaration.template), *wrapped(self.rewrite(text) + ";")]
        return "\n".join(filter(None, lines))

    def field(self, declaration):
        """The cells for the name, the type and the initial value of a data member."""
        name = declaration.name
        kind, initial = re.fullmatch(rf"(.*?) {name}\b(?: = )?(.*)", self.rewrite(declaration.text)).groups()
        initial = re.sub(r"^\{(.*)\}$", r"\1", initial)
        unit = {"std::chrono::seconds": "s", "std::chrono::milliseconds": "ms"}.get(kind, "")
        default = "no limit" if "numeric_limits" in initial else f"`{initial}{unit}`" if initial else "empty"
        return f"`{name}`", f"`{kind}`", default


def wrapped(text):
    """Breaks a long list of parameters, and lines the rest up below the first."""
    indent = " " * (text.find("(") + 1)
    while len(text) > WIDTH and "\n" not in text and ", " in text[:WIDTH]:
        end = text.rindex(", ", 0, WIDTH) + 1
        yield text[:end]
        text = indent + text[end + 1 :]
    yield text
