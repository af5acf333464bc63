"""Per-variable changes, and the stylized SAS in which some nodes store them. It is matched, never run."""

import re

_QUOTED = r"""(?:"(?:[^"]|"")*+"|'(?:[^']|'')*+')"""
_STATEMENT = re.compile(rf"\s*+(?:/\*.*?(?:\*/|\Z)|\*[^;]*+;?|((?:{_QUOTED}|[^;])*+);?)", re.S)
_TEST = re.compile(
    rf"if\s+(?:\w+\s*\(\s*)*name(?:\s*\))*\s*(?:=|eq|in)[\s(]*+((?:{_QUOTED}[\s,]*+)+)[\s)]*+then\s+(.*)", re.I | re.S
)
_ASSIGNMENT = re.compile(rf"(\w+)\s*=\s*({_QUOTED}|[-+.\w]+)")
_UNSET = ("", ".", "NAN", "D", "DEFAULT")


class VariableEdits:
    """Each variable's changed attributes, such as ROLE or USE. A name keeps its first spelling."""

    def __init__(self) -> None:
        self.by_name: dict[str, dict[str, str]] = {}
        self._spellings: dict[str, str] = {}

    def put(self, name: str, attribute: str, value: str) -> None:
        if name and value.upper() not in _UNSET:
            spelling = self._spellings.setdefault(name.casefold(), name)
            self.by_name.setdefault(spelling, {})[attribute.upper()] = value


def edits_in(code: str, edits: VariableEdits) -> list[str]:
    """Add the code's changes to `edits`, and give the statements that were not understood."""
    block: list[str] = []
    unread = []
    for written in _STATEMENT.findall(code):
        statement, names = re.sub(r"(?i)^else\b\s*", "", written.strip()), block
        if test := _TEST.fullmatch(statement):
            names, statement = [_unquoted(name) for name in re.findall(_QUOTED, test[1])], test[2]
        word = statement.lower()
        if word in ("do", "end"):
            block = names if word == "do" else []
        elif names and (assignment := _ASSIGNMENT.fullmatch("DROP=Y" if word == "delete" else statement)):
            for name in names:
                edits.put(name, assignment[1], _unquoted(assignment[2]))
        elif word and not re.match(r"(length|drop|run)\b", word):
            unread.append(written.strip() + ";")
    return unread


def _unquoted(text: str) -> str:
    quote = text[0]
    return (text[1:-1].replace(quote * 2, quote) if quote in "\"'" else text).strip()
