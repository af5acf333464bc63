"""A genetic algorithm over whole rule lists.

An individual is a table of condition numbers, with a line for each rule and BLANK for an unused place. A rule
has no class of its own: it predicts the class mix of the rows that it decides.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from flowminer.core.columns import Floats, Ints
from flowminer_nodes.model.rules.row_sets import RowSets, log_likelihood, split_gain

BLANK = -1
_TOURNAMENT = 4
_ELITE = 2
_PATIENCE = 60


@dataclass(frozen=True)
class Breeding:
    population: int
    generations: int
    crossover: float
    mutation: float
    rules: int
    conditions: int
    cost: float
    """The log likelihood charged for each condition."""


class Evolution:
    def __init__(self, sets: RowSets, breeding: Breeding, seed: int) -> None:
        self._sets, self._breeding, self._random = sets, breeding, np.random.default_rng(seed)
        # BLANK picks the last line, which every row meets.
        self._meeting = np.vstack([sets.meeting, sets.everyone])
        self._totals = sets.count(sets.everyone)
        # A telling condition is drawn more often, but any can be: some tell only in combination.
        appeal = np.sqrt(np.maximum(split_gain(sets.count(sets.meeting), self._totals), 0))
        appeal += appeal.mean() / 2 + 1e-9
        self._draw_below = np.cumsum(appeal)[:-1] / appeal.sum()

    def run(self, progress: Callable[[float], None]) -> tuple[list[list[int]], Floats]:
        """The fittest rule list, and each generation's best and mean fitness."""
        breeding = self._breeding
        population = self._new_rules(breeding.population * breeding.rules)
        population[self._random.random(len(population)) < 0.5] = BLANK
        population = population.reshape(breeding.population, breeding.rules, -1)
        fitness = self._fitness(population)
        history = [(fitness.max(), fitness.mean())]
        for generation in range(1, breeding.generations + 1):
            elite = np.argsort(-fitness, kind="stable")[:_ELITE]
            children = self._mutated(
                self._crossed(population[self._selected(fitness)], population[self._selected(fitness)])
            )
            fitness = np.concatenate([fitness[elite], self._fitness(children)])
            population = np.concatenate([population[elite], children])
            history.append((fitness.max(), fitness.mean()))
            progress(generation / breeding.generations)
            if generation >= _PATIENCE and history[-1][0] <= history[-1 - _PATIENCE][0]:
                break
        best = population[fitness.argmax()]
        return [rule[rule != BLANK].tolist() for rule in best if (rule != BLANK).any()], np.array(history)

    def _fitness(self, population: Ints) -> Floats:
        """The share of the uncertainty about the class that each list removes, less the cost of its conditions.

        A rule that decides no row is blanked in place, which frees its line.
        """
        size, rules, places = population.shape
        left = np.tile(self._sets.everyone, (size, 1))
        counts = np.zeros((size, rules + 1, len(self._totals)))
        used = (population != BLANK).any(axis=2)
        for index in range(rules):
            having = np.flatnonzero(used[:, index])
            decided = left[having]
            for place in range(places):
                decided &= self._meeting[population[having, index, place]]
            counts[having, index] = self._sets.count(decided)
            left[having] ^= decided
        counts[:, -1] = self._totals - counts.sum(axis=1)
        population[~counts[:, :-1].any(axis=2)] = BLANK
        earned = log_likelihood(counts).sum(axis=1) - self._breeding.cost * (population != BLANK).sum(axis=(1, 2))
        return 1 - earned / log_likelihood(self._totals)

    def _selected(self, fitness: Floats) -> Ints:
        """A parent for each child: the fittest of a few drawn at random."""
        rivals = self._random.integers(len(fitness), size=(len(fitness) - _ELITE, _TOURNAMENT))
        return rivals[np.arange(len(rivals)), fitness[rivals].argmax(axis=1)]

    def _crossed(self, mothers: Ints, fathers: Ints) -> Ints:
        """A stretch of the father's rules takes the place of the mother's."""
        size, rules, _ = mothers.shape
        first, last = np.sort(self._random.integers(rules + 1, size=(2, size, 1)), axis=0)
        crossing = self._random.random((size, 1)) < self._breeding.crossover
        from_father = crossing & (first <= np.arange(rules)) & (np.arange(rules) < last)
        return np.where(from_father[..., None], fathers, mothers)

    def _mutated(self, children: Ints) -> Ints:
        """Change one rule in some children.

        A blank line gets a new rule, put anywhere in the list, or a narrower copy of another, put just before it.
        """
        random, (size, rules, places) = self._random, children.shape
        who = np.flatnonzero(random.random(size) < self._breeding.mutation)
        line, place = random.integers(rules, size=len(who)), random.integers(places, size=len(who))
        old = children[who, line, place]
        is_blank = (children[who, line] == BLANK).all(axis=1)
        change = random.choice(["replace", "nudge", "drop", "renew", "move"], len(who), p=[0.4, 0.2, 0.1, 0.2, 0.1])
        nudged = np.clip(old + random.choice([-3, -2, -1, 1, 2, 3], len(who)), 0, len(self._draw_below))
        children[who, line, place] = np.select(
            [change == "move", change == "drop", (change == "nudge") & (old != BLANK)],
            [old, BLANK, nudged],
            self._new_conditions(len(who)),
        )
        renewed = is_blank | (change == "renew")
        children[who[renewed], line[renewed]] = self._new_rules(int(renewed.sum()))
        moved = is_blank | (change == "move")
        position = np.tile(np.arange(rules, dtype=np.float64), (size, 1))
        position[who[moved], line[moved]] = random.uniform(-1, rules, moved.sum())
        parent = random.integers(rules, size=len(who))
        splits = is_blank & (random.random(len(who)) < 0.5) & (children[who, parent] != BLANK).any(axis=1)
        who, line, parent = who[splits], line[splits], parent[splits]
        children[who, line] = children[who, parent]
        free = (children[who, line] == BLANK) + random.random((len(who), places))
        children[who, line, free.argmax(axis=1)] = self._new_conditions(len(who))
        position[who, line] = parent - 0.5
        return np.take_along_axis(children, np.argsort(position)[..., None], axis=1)

    def _new_rules(self, count: int) -> Ints:
        places = self._breeding.conditions
        lengths = self._random.integers(1, places + 1, size=(count, 1))
        return np.where(np.arange(places) < lengths, self._new_conditions(count * places).reshape(count, places), BLANK)

    def _new_conditions(self, count: int) -> Ints:
        return np.searchsorted(self._draw_below, self._random.random(count))
