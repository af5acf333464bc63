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
        self._names: dict[str, str] = {}
        self._taken = dict.fromkeys([ROW, SOURCE, "rest", "done"])

    def input(self, name: str, formula: str) -> Term:
        return self._column(name, Term(formula.format(f"{SOURCE}.{self.dialect.identifier(name)}")), 0)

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
        """The whole query: every column of `table`, then the outputs and none of the working columns."""
        source, names = f"{table} AS {SOURCE}", list(map(self.dialect.identifier, outputs))
        added = [f"{term.text} AS {name}" for name, term in zip(names, outputs.values(), strict=True)]
        if not any(term.reads for term in outputs.values()):
            return _select([f"{SOURCE}.*", *added], source) + "\n"
        if self.dialect.pack:
            return self._staged([self.dialect.unpack, *added], outputs.values(), source) + "\n"
        # SQLite can neither drop a column from * nor join laterally, except to a table function. A join on the
        # inputs would leave it to the planner whether the query takes linear or quadratic time.
        cells = [self.term(self.dialect.formula("as_json").format(term.text), [term]) for term in outputs.values()]
        row = self.joined("|| ',' ||", cells)
        scores = self._staged([f"'[[' || {row.text} || ']]'"], [row], "")
        added = [f"JSON_EXTRACT(flowminer_scores.value, '$[{index}]') AS {name}" for index, name in enumerate(names)]
        return _select([f"{SOURCE}.*", *added], f"{source}, JSON_EACH((\n{scores}\n)) AS flowminer_scores\n")

    def _staged(self, items: Sequence[str], terms: Iterable[Term], source: str) -> str:
        """A query for `items`, which are made of `terms`, after the stages that they need."""
        pack, fence = self.dialect.pack, self.dialect.fence
        needed_until = self._needed_until(terms)
        live = [name for name in self._columns if name in needed_until]
        stages, held = [], list[str]()
        for stage in range(1 + max(self._stages[name] for name in live)):
            new = [name for name in live if self._stages[name] == stage]
            carried = ["*"] if stage else [f"{pack} AS {ROW}"] * bool(pack)
            if stage and len(held) + len(new) > _WIDE:
                held = [name for name in held if needed_until[name] > stage]
                carried = [ROW] * bool(pack) + held
            held += new
            self._check_width(len(held) + 1)
            select = _select(carried + [f"{self._columns[name].text} AS {name}" for name in new], source)
            source = f"flowminer_{stage + 1}"
            stages.append("\n".join(filter(None, [f"{source} AS (", select, fence, ")"])))
        return "WITH " + ",\n".join(stages) + "\n" + _select(items, source)

    def _needed_until(self, terms: Iterable[Term]) -> dict[str, int]:
        """The last stage that reads each column that the terms depend on."""
        last = {name: len(self._columns) for term in terms for name in term.reads}
        for name, term in reversed(self._columns.items()):
            if name in last:
                last |= {read: max(last.get(read, 0), self._stages[name]) for read in term.reads}
        return last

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


def _select(items: Sequence[str], source: str) -> str:
    return "SELECT\n  " + ",\n  ".join(items) + (f"\nFROM {source}" if source else "")
