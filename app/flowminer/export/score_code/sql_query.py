"""Laying terms out as one query, in stages: each stage adds the columns that need only those before it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from flowminer.core.errors import DataError
from flowminer.core.variables import unused_name
from flowminer.export.score_code.sql_dialects import ROW, SOURCE, Dialect

ALTERNATIVE = "Export it as Python instead, or export the model file and use flowminer score."

_MAX_NESTING = 11
"""SQLite's parser holds 100 symbols, and each open CASE takes about six."""
_MAX_OPERANDS = 40
"""Databases refuse a long chain of operators, and SQLite a call with over 127 arguments."""
_SHORT = 90
_WIDE = 900


@dataclass(frozen=True)
class Term:
    """A piece of SQL that is safe to use as an operand."""

    text: str
    reads: frozenset[str] = frozenset()
    nesting: int = 0
    known: bool = False
    """It is never NULL."""
    is_test: bool = False
    """It is true, false or NULL, instead of a number."""


class Query:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self._columns: dict[str, Term] = {}
        self._stages: dict[str, int] = {}
        self._inputs: list[str] = []
        self._names: dict[str, str] = {}
        self._taken = dict.fromkeys([ROW, SOURCE, "rest", "done"])

    def input(self, name: str, formula: str) -> Term:
        column = self._column(name, Term(formula.format(f"{SOURCE}.{self.dialect.identifier(name)}")), 0)
        self._inputs.append(column.text)
        return column

    def named(self, term: Term, name: str = "part") -> Term:
        """The term as a column, which is computed once however often it is used."""
        if not term.nesting or not term.reads:
            return term
        return self._column(name, term, 1 + max(self._stages[column] for column in term.reads))

    def reusable(self, term: Term) -> Term:
        return term if len(term.text) <= _SHORT else self.named(term)

    def term(self, text: str, parts: Sequence[Term], *, known: bool = False, is_test: bool = False) -> Term:
        """A term whose text is made of `parts`."""
        reads = frozenset[str]().union(*(part.reads for part in parts))
        made = Term(text, reads, 1 + max((part.nesting for part in parts), default=0), known, is_test)
        return made if made.nesting < _MAX_NESTING else self.named(made)

    def chain(self, write: Callable[[list[str]], str], terms: Sequence[Term]) -> Term:
        """Any number of terms under one associative operator, a limited number at a time."""
        if len(terms) == 1:
            return terms[0]
        if len(terms) > _MAX_OPERANDS:
            starts = range(0, len(terms), _MAX_OPERANDS)
            return self.chain(write, [self.chain(write, terms[start : start + _MAX_OPERANDS]) for start in starts])
        text = write([term.text for term in terms])
        return self.term(text, terms, known=all(term.known for term in terms), is_test=terms[0].is_test)

    def joined(self, operator: str, terms: Sequence[Term]) -> Term:
        return self.chain(lambda texts: f"({spaced(texts, f'{operator} ')})", terms)

    def text(self, table: str, outputs: Mapping[str, Term]) -> str:
        dialect, source = self.dialect, f"{table} AS {SOURCE}"
        added = [f"{term.text} AS {dialect.identifier(name)}" for name, term in outputs.items()]
        if not self._inputs:
            return _select([f"{SOURCE}.*", *added], source) + "\n"
        stages = self._stage_queries(source, outputs.values())
        last = f"flowminer_{len(stages)}"
        if dialect.pack:
            final = _select([dialect.unpack, *added], last)
        else:
            # The source may have columns of the same names, which only a subquery keeps out of sight.
            keys = {f"key_{index}": column for index, column in enumerate(self._inputs)}
            results = {f"result_{index}": term.text for index, term in enumerate(outputs.values())}
            stages.append(_select([f"{text} AS {name}" for name, text in (keys | results).items()], last))
            same = [Term(f"scores.{key} IS {self._columns[column].text}") for key, column in keys.items()]
            added = [f"scores.{r} AS {dialect.identifier(name)}" for r, name in zip(results, outputs, strict=True)]
            final = _select([f"{SOURCE}.*", *added], source)
            final += f"\nLEFT JOIN flowminer_{len(stages)} AS scores ON {self.joined('AND', same).text}"
        fence = f"\n{dialect.fence}" if dialect.fence else ""
        named = (f"flowminer_{number} AS (\n{stage}{fence}\n)" for number, stage in enumerate(stages, start=1))
        return "WITH " + ",\n".join(named) + f"\n{final}\n"

    def _stage_queries(self, source: str, outputs: Iterable[Term]) -> list[str]:
        pack, end = self.dialect.pack, len(self._columns) + 1
        needed_until = dict.fromkeys(frozenset[str]().union(*(term.reads for term in outputs)), end)
        needed_until |= {name: needed_until.get(name, 0) if pack else end for name in self._inputs}
        for name, term in reversed(self._columns.items()):
            if name in needed_until:
                needed_until |= {read: max(needed_until.get(read, 0), self._stages[name]) for read in term.reads}
        live = [name for name in self._columns if name in needed_until]
        queries, held = [], list[str]()
        for stage in range(1 + max(self._stages[name] for name in live)):
            new = [name for name in live if self._stages[name] == stage]
            carried = ["*"] if stage else [f"{pack} AS {ROW}"] * bool(pack)
            if stage and len(held) + len(new) > _WIDE:
                held = [name for name in held if needed_until[name] > stage]
                carried = [ROW] * bool(pack) + held
            held += new
            self._check_width(len(held) + 1)
            items = carried + [f"{self._columns[name].text} AS {name}" for name in new]
            keyword = "SELECT" if stage or pack else "SELECT DISTINCT"
            queries.append(_select(items, f"flowminer_{stage}" if stage else source, keyword))
        return queries

    def _check_width(self, columns: int) -> None:
        if columns > self.dialect.most_columns:
            raise DataError(
                f"This model needs {columns:,} working columns at once, past the limit of "
                f"{self.dialect.most_columns:,} in {self.dialect.name}. {ALTERNATIVE}"
            )

    def _column(self, name: str, term: Term, stage: int) -> Term:
        if term.text not in self._names:
            plain = "_".join(re.findall("[a-z0-9]+", name.lower()))[:40] or "part"
            unique = unused_name(plain if plain not in self._taken else f"{plain}_{len(self._columns)}", self._taken)
            self._taken[unique] = None
            column = self._names[term.text] = self.dialect.identifier(unique)
            self._columns[column], self._stages[column] = term, stage
        column = self._names[term.text]
        return replace(term, text=column, reads=frozenset([column]), nesting=0)


def spaced(texts: Sequence[str], separator: str = "") -> str:
    """On one line if they are short, else on a line each. Never indents a part, which may hold a user's line break."""
    return ((" " if sum(map(len, texts)) <= _SHORT else "\n    ") + separator).join(texts)


def _select(items: Sequence[str], source: str, keyword: str = "SELECT") -> str:
    return f"{keyword}\n  " + ",\n  ".join(items) + f"\nFROM {source}"
