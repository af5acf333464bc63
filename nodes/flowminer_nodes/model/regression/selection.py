"""Forward, backward and stepwise selection of whole effects, as SAS does it."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from flowminer_nodes.model.regression.estimates import Estimates, Solver, Test

Method = Literal["none", "forward", "backward", "stepwise"]


class Candidate(NamedTuple):
    terms: Sequence[int]
    needs: frozenset[int]
    """The effects that must be in the model with it, as x must with x^2."""


class Move(NamedTuple):
    action: Literal["start", "enter", "remove"]
    effect: int | None
    test: Test | None
    chosen: frozenset[int]
    estimates: Estimates


def select(
    solver: Solver,
    effects: Sequence[Candidate],
    method: Method,
    entry: float,
    stay: float,
    progress: Callable[[float], None],
) -> list[Move]:
    """Every model visited, in order."""

    def fitted(chosen: frozenset[int], start: Estimates | None) -> Estimates:
        return solver.fit([0, *(term for index in sorted(chosen) for term in effects[index].terms)], start)

    chosen = frozenset(range(len(effects)) if method in ("none", "backward") else ())
    moves = [Move("start", None, None, chosen, fitted(chosen, None))]
    while method != "none":
        progress(len(moves) / (len(effects) + len(moves)))
        current = moves[-1].estimates
        if method != "forward" and (leaving := _weakest(current, effects, chosen)) and leaving[1].p_value > stay:
            chosen -= {leaving[0]}
            move = Move("remove", *leaving, chosen, fitted(chosen, current))
        elif (
            method != "backward" and (best := _strongest(solver, current, effects, chosen)) and best[1].p_value < entry
        ):
            chosen |= {best[0]}
            move = Move("enter", *best, chosen, fitted(chosen, current))
        else:
            break
        going_in_circles = any(earlier.chosen == chosen for earlier in moves)
        moves.append(move)
        if going_in_circles:
            break
    return moves


def _strongest(
    solver: Solver, current: Estimates, effects: Sequence[Candidate], chosen: frozenset[int]
) -> tuple[int, Test] | None:
    waiting = [index for index, effect in enumerate(effects) if index not in chosen and effect.needs <= chosen]
    tests = solver.entry_tests(current, [effects[index].terms for index in waiting]) if waiting else []
    # On large tables several p-values round to zero, and the statistic decides.
    return min(zip(waiting, tests, strict=True), key=lambda pair: (pair[1].p_value, -pair[1].statistic), default=None)


def _weakest(current: Estimates, effects: Sequence[Candidate], chosen: frozenset[int]) -> tuple[int, Test] | None:
    needed = frozenset().union(*(effects[index].needs for index in chosen))
    tests = [(index, current.wald_test(effects[index].terms)) for index in sorted(chosen - needed)]
    return max(tests, key=lambda pair: pair[1].p_value, default=None)
