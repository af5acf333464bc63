"""The intervals, the champion's lead over each rival, and the summary in words."""

from collections.abc import Sequence

import pandas as pd

from flowminer.core.charts import Mark, Plot, Series
from flowminer.core.decisions import rule_text
from flowminer.core.errors import counted
from flowminer.core.parallel import parallel_map
from flowminer.core.results import Results
from flowminer.core.statistics import AT_PRIORS, TITLES
from flowminer.core.uncertainty import Difference, Estimate, estimate, paired_difference
from flowminer.core.variables import Partition
from flowminer_nodes.assess.assessment.entrant import HELD_OUT, Entrant, each_part
from flowminer_nodes.assess.assessment.grounds import FOLDS, IN_FOLDS
from flowminer_nodes.assess.assessment.verdict import (
    as_loss,
    bottom_line,
    direction,
    figure,
    in_everyday_terms,
    lead_in_words,
    with_interval,
)

_WITH_INTERVALS = ("roc_index", "misclassification", "wrong_decisions", "profit", "rmse", "mae")


def add_comparison(ranked: Sequence[Entrant], statistic: str, basis: str, decisive: float, results: Results) -> None:
    """`ranked` has the champion first, chosen by its `decisive` figure on the rows that `basis` names."""
    champion, *rivals = ranked
    parts = [part.value for part in HELD_OUT if part in champion.outcomes]
    chosen_by = statistic
    if parts and statistic not in champion.outcomes[parts[0]].statistics():
        # Balanced training rows need weighting to the priors. Held-out rows were never balanced.
        statistic = AT_PRIORS[statistic]
    large = any(len(outcomes.actual) > 50_000 for outcomes in champion.outcomes.values())
    wanted = {
        (model, part, name): outcomes
        for model, part, outcomes in each_part(ranked)
        for name in dict.fromkeys((statistic, *_WITH_INTERVALS))
        if part in parts and name in outcomes.statistics()
    }
    found = parallel_map(lambda key: estimate(wanted[key], key[2]), wanted, worthwhile=large)
    estimates = dict(zip(wanted, found, strict=True))
    gaps = {
        (rival.name, part): paired_difference(champion.outcomes[part], rival.outcomes[part], statistic)
        for part in parts
        for rival in rivals
    }
    if estimates:
        lines = [(*key, *value) for key, value in estimates.items()]
        table = pd.DataFrame(lines, columns=["model", "partition", "statistic", *Estimate._fields])
        results.tables["intervals"] = table
        results.charts["intervals"] = interval_chart(table[table["statistic"] == statistic], statistic)
    if gaps:
        results.tables["differences"] = pd.DataFrame(
            [(champion.name, *key, statistic, *gap) for key, gap in gaps.items()],
            columns=["champion", "rival", "partition", "statistic", *Difference._fields],
        )
    if judged := champion.outcomes.get(Partition.VALIDATE):
        lead = gaps[rivals[0].name, Partition.VALIDATE] if rivals else None
        paragraphs = bottom_line([entrant.name for entrant in ranked], lead, judged.rows)
    else:
        paragraphs = [_without_validation(ranked, chosen_by, basis, decisive, bool(parts))]
    upset = gaps.get((rivals[0].name, Partition.TEST)) if rivals else None
    if judged and upset and upset.is_clear and as_loss(statistic) * upset.difference > 0:
        paragraphs = [f"'{champion.name}' comes first in validation, but the test rows favor '{rivals[0].name}'."]
    for part in parts:
        outcomes = champion.outcomes[part]
        value = with_interval(estimates[champion.name, part, statistic], statistic)
        sentences = [_opening(ranked, part, statistic, value), in_everyday_terms(outcomes)]
        for rival in rivals[:1]:
            sentences.append(lead_in_words(champion.name, rival.name, gaps[rival.name, part], statistic, outcomes.rows))
        paragraphs.append(" ".join(sentences))
    if parts == [Partition.VALIDATE]:
        paragraphs.append(
            "Validation rows may also have guided a model's size, settings or cutoff, so these figures lean "
            "optimistic. Test rows or a cross-validation give untouched ones."
        )
    paragraphs += [rule_text(champion.prediction)] if champion.prediction.decides else []
    results.texts["summary"] = "\n\n".join(paragraphs)


def interval_chart(table: pd.DataFrame, statistic: str) -> Plot:
    """From lines with a model, a partition, a value and its limits."""
    series = [
        Series(a.model, [a.model], [a.value], Mark.POINTS, a.partition, a.model, low=[a.lower], high=[a.upper])
        for a in table.sort_values("partition", ascending=False, kind="stable").itertuples()
    ]
    note = "Intervals may overlap though one model is surely ahead: the table of differences compares like with like."
    label = f"{TITLES[statistic]} ({direction(statistic)})"
    return Plot("The models, with 95% intervals", "", label, series, horizontal=True, note=note * (len(series) > 1))


def _opening(ranked: Sequence[Entrant], part: str, statistic: str, value: str) -> str:
    champion, title = ranked[0], TITLES[statistic]
    rows = champion.outcomes[part].rows
    if part == Partition.TEST:
        untouched = f"On the {counted(rows, 'test row')}, which played no part in any choice"
        return f"{untouched}, the {title} of '{champion.name}' is {value}."
    stands = f"is the champion of {len(ranked)} models" if len(ranked) > 1 else "is the only model"
    return (
        f"'{champion.name}' {stands} for {champion.prediction.target.name}. "
        f"Its {title} on {counted(rows, 'validation row')} is {value}; {direction(statistic)}."
    )


def _without_validation(ranked: Sequence[Entrant], statistic: str, basis: str, decisive: float, has_test: bool) -> str:
    champion, measured = ranked[0], f"{TITLES[statistic]} {figure(decisive, statistic)}"
    lacking = "There are no validation rows" if has_test else "No rows were held out"
    if basis == IN_FOLDS:
        return (
            f"{lacking}, so the models were refitted in {FOLDS} folds of the training rows. '{champion.name}' did best "
            f"on the held-out folds ({measured}); a cross-validation would tell whether by more than chance. "
            "Figures marked train are for the rows that a model learned from, and flatter it."
        )
    fit = (
        f"'{champion.name}' merely fits the training rows best" if len(ranked) > 1 else "this is only the training fit"
    )
    remedy = "" if has_test else " Add a Partition node, or use cross-validation."
    return f"{lacking}, so {fit} ({measured}). That says nothing of how it will do on new rows.{remedy}"
