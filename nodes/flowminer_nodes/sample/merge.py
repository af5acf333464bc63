from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from flowminer.core.columns import MISSING, Column, Ints, is_missing, kind_of
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, counted, listed
from flowminer.core.node import Capability, Context, Node, Tab
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.variables import Partition, Role, Variable, Variables, chosen_variables, unused_name, with_role
from flowminer_nodes.sample.tables import (
    also_made_from,
    check_size,
    copies_id,
    first_rows,
    group_codes,
    new_table,
    rows_or_missing,
    stacked,
)

_BY_KEYS = {"match": ["keys"]}
_EXAMPLES = 100


class _Matches(NamedTuple):
    """Each row's key as a code; rows of the two tables match where their codes are equal."""

    left: Ints
    right: Ints
    key_count: int


class Merge(Node):
    """Add columns from other tables to the first, matching rows by key.

    The first input supplies the rows and their partitions; the others are looked up. Rows with no match,
    and rows that several matches multiply, are reported. A missing key matches nothing. The result is a
    new raw table: cross-validation and scoring start here.
    """

    tab = Tab.SAMPLE
    icon = "mdi6.set-merge"
    keywords = ("join", "lookup", "vlookup", "match", "combine", "enrich")
    min_inputs, max_inputs = 2, None
    capabilities = frozenset({Capability.STARTS_PATH})

    class Settings(NodeSettings):
        match: Literal["keys", "position"] = setting(
            "keys", "Match rows by key columns, or one to one, as when two branches of one table meet."
        )
        keys: list[str] = setting(
            [],
            "The first table's key columns. Empty means the id, or the only column, that the tables share.",
            editor="columns",
            shown_when=_BY_KEYS,
        )
        lookup_keys: list[str] = setting(
            [], "The keys' names in the other tables, if they differ.", shown_when=_BY_KEYS
        )
        keep_rows: Literal["all", "matched", "unmatched"] = setting(
            "all", "Which rows of the first table to keep: a left join, an inner join or an anti-join."
        )
        several_matches: Literal["all", "first", "refuse"] = setting(
            "all", "Where a row matches several: repeat it for each, take the first, or stop.", shown_when=_BY_KEYS
        )

        @model_validator(mode="after")
        def _keys_pair_up(self) -> Self:
            if self.lookup_keys and len(self.lookup_keys) != len(self.keys):
                raise ValueError("keys and lookup_keys differ in length. Name one lookup key for each key.")
            return self

    settings: Settings

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        variables = dict(inputs[0])
        for lookup in inputs[1:]:
            for variable in self._offered(inputs[0], lookup):
                added = _beside(variable, variables)
                variables[added.name] = replace(added, provisional=variable.name in variables)
        return variables

    def row_suppliers(self, input_ids: Sequence[str]) -> Sequence[str]:
        return input_ids if self.settings.match == "position" else input_ids[:1]

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        first, *lookups = (data.traced() for data in inputs)
        merged, lines = first, []
        for source, lookup in zip(context.input_ids[1:], lookups, strict=True):
            keys = self._keys(first.variables, lookup.variables)
            matches = _by_keys(merged, lookup, keys, source) if keys else _by_position(first, merged, lookup, source)
            lines.append(self._report(merged, matches, list(keys), source, context))
            rows, found = self._pairs(matches, len(merged.variables) + len(lookup.variables))
            if not np.array_equal(rows, np.arange(len(merged))):
                merged = merged.take(rows)
            if (np.diff(rows) == 0).any() and (marker := copies_id(merged.variables, context)):
                columns = {**merged.columns, marker.name: merged.row_ids + 1.0}
                merged = replace(merged, columns=columns).with_variables([marker])
            held_out = merged.row_ids[merged.partition != Partition.TRAIN.code]
            context.replay.check_held_out(context.input_ids[0], held_out, [source])
            offered = _traced(self._offered(first.variables, lookup.variables), first.variables, keys, source, context)
            offered = _without_telling(offered, first.variables, source, context)
            merged = _widened(merged, lookup, offered, found, source, context)
        context.results.tables = {"matches": pd.DataFrame(lines)} | context.results.tables
        return new_table(merged.columns, merged.variables.values(), merged.partition, context)

    def _keys(self, first: Variables, lookup: Variables) -> dict[str, str]:
        """Each key's name in the lookup table, by its name in the first; none when matching by position."""
        settings = self.settings
        if settings.match == "position":
            return {}
        if settings.keys:
            chosen_variables(first, settings.keys)
            chosen_variables(lookup, settings.lookup_keys or settings.keys)
            return dict(zip(settings.keys, settings.lookup_keys or settings.keys, strict=True))
        shared = [name for name in first if name in lookup]
        likely = [name for name in shared if Role.ID in (first[name].role, lookup[name].role)] or shared
        if len(likely) != 1:
            hint = f"The tables share {listed(shared)}." if shared else "The tables share no name: set lookup_keys too."
            raise DataError(f"It is not clear which columns to match on. Set keys. {hint}")
        return {likely[0]: likely[0]}

    def _offered(self, first: Variables, lookup: Variables) -> list[Variable]:
        keys = self._keys(first, lookup).values()
        return [] if self.settings.keep_rows == "unmatched" else [v for v in lookup.values() if v.name not in keys]

    def _pairs(self, matches: _Matches, width: int) -> tuple[Ints, Ints]:
        """For each row of the result, its row in the first table and in the lookup."""
        keep = self.settings.keep_rows
        sizes = np.bincount(matches.right, minlength=matches.key_count)
        hits = sizes[matches.left]
        if keep == "unmatched" or self.settings.several_matches == "first" or hits.max(initial=0) <= 1:
            rows = np.flatnonzero({"all": hits >= 0, "matched": hits > 0, "unmatched": hits == 0}[keep])
            return rows, first_rows(matches.right, matches.key_count)[matches.left[rows]]
        copies = hits if keep == "matched" else np.maximum(hits, 1)
        check_size(
            int(copies.sum()), width, "Match on more keys, or aggregate the other table to one row for each key."
        )
        rows = np.repeat(np.arange(len(hits)), copies)
        copy = np.arange(len(rows)) - (np.cumsum(copies) - copies)[rows]
        places = (np.cumsum(sizes) - sizes)[matches.left[rows]] + copy
        found = np.argsort(matches.right, kind="stable").take(places, mode="clip")
        return rows, np.where(hits[rows] > 0, found, MISSING)

    def _report(
        self, data: Dataset, matches: _Matches, keys: list[str], source: str, context: Context
    ) -> dict[str, object]:
        settings = self.settings
        hits = np.bincount(matches.right, minlength=matches.key_count)[matches.left]
        unused = int((np.bincount(matches.left, minlength=matches.key_count)[matches.right] == 0).sum())
        unmatched, multiplied = int((hits == 0).sum()), int((hits > 1).sum())
        if unmatched and settings.keep_rows != "unmatched":
            fate = "They are dropped" if settings.keep_rows == "matched" else "Its columns are missing there"
            context.warn("unmatched_rows", f"No match in '{source}' for {unmatched:,} of {len(data):,} rows. {fate}.")
        if multiplied and settings.keep_rows != "unmatched":
            problem = f"Several rows of '{source}' match {counted(multiplied, 'row')} of the first table"
            remedy = f"Match on more keys, or aggregate '{source}' to one row for each key."
            if settings.several_matches == "refuse":
                raise DataError(f"{problem}. {remedy}")
            fate = (
                "and only the first is used"
                if settings.several_matches == "first"
                else f"which adds {counted((hits[hits > 1] - 1).sum(), 'row')}"
            )
            context.warn("multiplied_rows", f"{problem}, {fate}. {remedy}")
        for name, wanted in (("unmatched", hits == 0), ("multiplied", hits > 1)):
            if keys and wanted.any():
                rows = np.flatnonzero(wanted)
                rows = rows[~pd.Series(matches.left[rows]).duplicated().to_numpy()][:_EXAMPLES]
                examples = (
                    data.take(rows).frame(keys).astype({key: object for key in keys if data[key].dtype == "category"})
                )
                examples[unused_name("rows", data.variables)] = np.bincount(matches.left)[matches.left[rows]]
                examples[unused_name("matches", data.variables)] = hits[rows]
                context.results.tables[f"{name}_in_{source}"] = examples.reset_index(drop=True)
        counts = {"rows": len(data), "matched": len(data) - unmatched, "unmatched": unmatched, "multiplied": multiplied}
        return {
            "lookup": source,
            "keys": ", ".join(keys),
            **counts,
            "lookup_rows": len(matches.right),
            "unused": unused,
        }


def _by_keys(data: Dataset, lookup: Dataset, keys: dict[str, str], source: str) -> _Matches:
    for name, other in keys.items():
        if (kind := kind_of(data[name])) != (other_kind := kind_of(lookup[other])):
            raise DataError(
                f"The key '{name}' is {kind}, but '{other}' in '{source}' is {other_kind}. "
                "Make them agree with number(), text() or date() in a Transform node."
            )
    columns = [stacked([data[name], lookup[other]]) for name, other in keys.items()]
    codes, count = group_codes(columns, len(data) + len(lookup))
    blank = np.logical_or.reduce([is_missing(column) for column in columns])
    left, right = np.split(np.where(blank, count, codes), [len(data)])
    return _Matches(left, np.where(right == count, count + 1, right), count + 2)


def _by_position(first: Dataset, data: Dataset, lookup: Dataset, source: str) -> _Matches:
    """Branches of one table match by row id, so that a filter on either cannot shift the rows."""
    if first.lineage.raw == lookup.lineage.raw:
        count = max(first.row_ids.max(initial=0), lookup.row_ids.max(initial=0)) + 1
        return _Matches(data.row_ids, lookup.row_ids, int(count))
    if len(first) != len(lookup):
        raise DataError(
            f"The first table has {counted(len(first), 'row')} and '{source}' has {len(lookup):,}, "
            "so they cannot be matched by position. Match them by keys."
        )
    return _Matches(pd.Index(first.row_ids).get_indexer(data.row_ids), np.arange(len(lookup)), len(lookup))


def _traced(
    offered: list[Variable], first: Variables, keys: Collection[str], source: str, context: Context
) -> list[Variable]:
    """What a row finds in the lookup also depends on the keys, and on whatever chose the lookup's rows."""
    table = context.input_ids[0]
    if not context.replay.shares_rows(source, table):
        # Another table's column of the same name, such as last year's outcome, is another column.
        offered = [replace(v, made_from=tuple(name for name in v.made_from if name not in first)) for v in offered]
    deciding = [*(first[key] for key in keys), *context.replay.chosen_by(source, table)]
    return [also_made_from(variable, *deciding) for variable in offered]


def _without_telling(offered: list[Variable], first: Variables, source: str, context: Context) -> list[Variable]:
    """Rejects what depends on a row's own target, as a count of events does."""
    targets = {target.name for target in with_role(first, Role.TARGET)}
    telling = [v.name for v in offered if v.role == Role.INPUT and not targets.isdisjoint(v.made_from)]
    if telling:
        context.warn(
            "looked_up_by_target",
            f"What '{source}' gives is computed, matched or filtered by the target, and would give it away. "
            f"Rejected: {listed(telling)}.",
        )
    return [
        replace(v, role=Role.REJECTED, note="Looked up by the target.") if v.name in telling else v for v in offered
    ]


def _widened(
    data: Dataset, lookup: Dataset, offered: list[Variable], found: Ints, source: str, context: Context
) -> Dataset:
    columns, variables, renamed, rejected = dict(data.columns), dict(data.variables), [], []
    for variable in offered:
        column = rows_or_missing(lookup[variable.name], found)
        if variable.name in columns and _repeats(column, columns[variable.name], found):
            continue
        added = _beside(variable, variables)
        columns[added.name], variables[added.name] = column, added
        renamed += [added.name] * (added.name != variable.name)
        rejected += [added.name] * (added.role != variable.role)
    if renamed:
        context.note("renamed", f"Columns of '{source}' whose names were taken are now {listed(renamed)}.")
    if rejected:
        context.note("rejected", f"Rejected, as a second target, time or frequency would mislead: {listed(rejected)}.")
    return replace(data, columns=columns, variables=variables)


def _repeats(column: Column, existing: Column, found: Ints) -> bool:
    """Whether a looked-up column only says again what the first table says."""
    rows = np.flatnonzero(found != MISSING)
    if kind_of(column) != kind_of(existing) or not len(rows):
        return False
    both = stacked([column[rows], existing[rows]])
    values = both.codes if isinstance(both, pd.Categorical) else both
    return np.array_equal(values[: len(rows)], values[len(rows) :], equal_nan=True)


def _beside(variable: Variable, variables: Variables) -> Variable:
    """A looked-up variable, with a free name and with no role that would clash or give the target away."""
    namesake = variables.get(variable.name)
    added = replace(variable, name=unused_name(variable.name, variables))
    if variable.role == Role.FREQUENCY:
        return replace(added, role=Role.REJECTED, note="The frequency of a looked-up table.")
    if variable.role in (Role.TARGET, Role.TIME) and with_role(variables, variable.role):
        return replace(added, role=Role.REJECTED, note=f"The {variable.role} of a looked-up table.")
    if namesake and namesake.role == Role.TARGET:
        return replace(added, role=Role.REJECTED, note="Named like the target.")
    return added
