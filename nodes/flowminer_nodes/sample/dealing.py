"""Dealing rows into training, validation and test parts, row for row as Enterprise Miner does."""

from fractions import Fraction

import numpy as np
import pandas as pd

from flowminer.core.columns import Floats, Ints

_MODULUS = 2**31 - 1
_MULTIPLIER = 397204094
_BLOCK = 4096


def random_stream(seed: int, count: int) -> Floats:
    """SAS's RANUNI numbers. Each pass doubles the stream by jumping ahead by its length."""
    states = np.array([seed * _MULTIPLIER % _MODULUS], np.int64)
    while len(states) < count:
        states = np.append(states, states[: count - len(states)] * pow(_MULTIPLIER, len(states), _MODULUS) % _MODULUS)
    return states[:count] / _MODULUS


def deal(strata: Ints, shares: tuple[float, float, float], seed: int) -> Ints:
    """0, 1 or 2 for each row, filling each stratum's quotas exactly."""
    train, validate, test = (Fraction(str(share)) for share in shares)
    whole, half = train + validate + test, Fraction(1, 2)
    stream, parts = random_stream(seed, len(strata)), np.empty(len(strata), np.int8)
    for rows in pd.Series(strata).groupby(strata).indices.values():
        size = len(rows)
        draws = (size + 1 - np.arange(size)) * stream[rows]
        train_quota = int(size * train / whole + half)
        in_train = _fill_quota(draws, train_quota)
        not_test = _fill_quota(draws, train_quota + int(size * validate / whole + half)) if test else True
        parts[rows] = np.where(in_train, 0, np.where(not_test, 1, 2))
    return parts


def _fill_quota(draws: Floats, quota: int) -> np.ndarray:
    """Take each row, in turn, whose draw is at most what is left of the quota.

    Within a block the quota can fall by no more than the block's length, so only the few draws in
    that range depend on the rows before them and need a loop.
    """
    taken = np.empty(len(draws), bool)
    for start in range(0, len(draws), _BLOCK):
        block = draws[start : start + _BLOCK]
        chosen = block <= quota - len(block)
        doubtful = np.flatnonzero(~chosen & (block <= quota))
        room = quota - np.cumsum(chosen)[doubtful] - block[doubtful]
        extra = 0
        for row, spare in zip(doubtful.tolist(), room.tolist(), strict=True):
            if spare >= extra:
                chosen[row] = True
                extra += 1
        taken[start : start + _BLOCK] = chosen
        quota -= int(chosen.sum())
    return taken
