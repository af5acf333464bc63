"""The tree's settings, and the presets that fill in those left unset."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from flowminer.core.errors import DataError
from flowminer.core.problem import Problem
from flowminer.core.settings import NodeSettings, seed_setting, setting
from flowminer_nodes.model.tree.criteria import CLASS_CRITERIA, Criterion
from flowminer_nodes.model.tree.edits import TreeEdit
from flowminer_nodes.model.tree.growth import Limits
from flowminer_nodes.model.tree.pruning import Measure
from flowminer_nodes.model.tree.search import SplitRules

Preset = Literal["auto", "enterprise_miner", "id3", "c45", "cart"]
Pruning = Literal["cost_complexity", "reduced_error", "pessimistic", "none"]
MAX_DEPTH = 50


def _from_preset(description: str, advanced: bool = True, **limits: Any) -> Any:
    return setting(None, f"{description} Unset, the preset decides.", advanced=advanced, **limits)


class TreeSettings(NodeSettings):
    preset: Preset = setting("auto", "The method. Auto is the most accurate; the others follow their namesakes.")
    max_depth: int | None = _from_preset("The most conditions on the way to a leaf.", False, ge=1, le=MAX_DEPTH)
    min_leaf: int | None = _from_preset(
        "The fewest training rows in a leaf; with a branch for each level, in two of the branches.", False, ge=1
    )
    criterion: Criterion | None = _from_preset(
        "How splits are ranked; variance and f_test are for an interval target.", False
    )
    max_branches: int | None = _from_preset(
        "The most branches of a split on numbers or grouped levels.", False, ge=2, le=50
    )
    pruning: Pruning | None = _from_preset(
        "How the grown tree is cut back: by held-out error along Breiman's sequence, to the subtree that is best on "
        "the validation rows, by C4.5's error limits, or not at all.",
        False,
    )
    prune_by: Measure | None = _from_preset("The error that pruning minimizes for a class target.")
    nominal_splits: Literal["grouped", "each_level"] | None = _from_preset(
        "Group a nominal input's levels, or branch on each."
    )
    min_split: int = setting(2, "The fewest training rows in a node that may be split.", advanced=True, ge=2)
    max_leaves: int | None = _from_preset(
        "Growth stops at this many leaves; a last multiway split may pass it.", ge=2, le=100_000
    )
    significance: float = setting(
        0.2, "The adjusted p-value that a chi-square or F split must beat.", advanced=True, gt=0, le=1
    )
    confidence: float = setting(0.25, "Lower values make pessimistic pruning cut more.", advanced=True, gt=0, le=0.5)
    smoothing: float | None = _from_preset(
        "A split of n rows moves the prediction n / (n + smoothing) of the way.", ge=0
    )
    seed: int = seed_setting()
    edits: list[TreeEdit] = setting([], "Splits and leaves chosen by hand in the tree's results.", advanced=True)


@dataclass(frozen=True)
class Options:
    """Settings with nothing left open, except a smoothing of None, which held-out rows choose."""

    criterion: Criterion
    pruning: Pruning
    min_leaf: int
    max_depth: int = MAX_DEPTH
    max_branches: int = 2
    max_leaves: int = 5000
    prune_by: Measure = "misclassification"
    nominal_splits: Literal["grouped", "each_level"] = "grouped"
    smoothing: float | None = 0.0
    max_bins: int | None = None
    min_split: int = 2
    significance: float = 0.2
    confidence: float = 0.25
    seed: int = 0
    preset: Preset = "auto"

    @property
    def rules(self) -> SplitRules:
        return SplitRules(
            self.criterion,
            self.min_leaf,
            self.max_branches,
            self.nominal_splits,
            self.significance,
            discounts_chance=self.preset == "auto",
            quinlan=self.preset == "c45",
        )

    @property
    def limits(self) -> Limits:
        return Limits(self.max_depth, self.max_leaves, self.min_split)


_PRESETS: dict[Preset, Options] = {
    "auto": Options(
        "entropy", "cost_complexity", 5, max_depth=24, max_leaves=1024, prune_by="ase", smoothing=None, max_bins=255
    ),
    "enterprise_miner": Options("chi_square", "reduced_error", 5, max_depth=6),
    "id3": Options("entropy", "none", 1, nominal_splits="each_level"),
    "c45": Options("gain_ratio", "pessimistic", 2, nominal_splits="each_level"),
    "cart": Options("gini", "cost_complexity", 1),
}


def resolve(settings: TreeSettings, problem: Problem) -> Options:
    options = _PRESETS[settings.preset]
    if settings.preset == "auto" and len(problem.classes) > 2:
        # Each class needs leaves of its own, and a rare one has few rows to fill them.
        options = replace(options, min_leaf=1, max_leaves=2048)
    if not problem.classes:
        criterion: Criterion = "f_test" if options.criterion == "chi_square" else "variance"
        pruning = "cost_complexity" if options.pruning == "pessimistic" else options.pruning
        options = replace(options, criterion=criterion, pruning=pruning)
    options = replace(options, **settings.model_dump(exclude_none=True, exclude={"edits"}))
    target = problem.target.name
    if (options.criterion in CLASS_CRITERIA) != bool(problem.classes):
        suited = ", ".join(CLASS_CRITERIA) if problem.classes else "variance or f_test"
        raise DataError(
            f"The criterion {options.criterion} does not suit the target '{target}'. Unset it, or use {suited}."
        )
    if options.pruning == "pessimistic" and not problem.classes:
        raise DataError(f"Pessimistic pruning counts errors, and '{target}' is interval. Use cost_complexity.")
    return options
