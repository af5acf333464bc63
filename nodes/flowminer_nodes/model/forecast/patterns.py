"""What a series shows before any model is fitted: its season, and whether its swings grow with its level."""

from collections.abc import Sequence

import numpy as np

from flowminer.core.columns import Floats

MAX_SEASON = 1500
_FALSE_ALARMS = 0.002
_SMALLEST_SHARE = 0.03
"""Of the short-term variance. On a long series a season can be certain and yet too faint to matter."""


def find_season(values: Floats, candidates: Sequence[int]) -> int:
    """The candidate length that best explains the series, of those that pass an F test; 1 for none.

    The test allows for a trend and for the two previous values, so that a loose cycle does not pass as a season.
    """
    from scipy.special import fdtrc

    possible = [length for length in candidates if length <= MAX_SEASON and 2 * length <= len(values)]
    if not possible or np.ptp(np.diff(values)) <= 1e-9 * np.ptp(values):
        return 1
    values = values[-max(3000, 4 * max(possible)) :]
    # With no noise there is nothing for a test to measure against.
    for length in possible:
        if np.ptp(values[length:] - values[:-length]) <= 1e-9 * np.ptp(values) and len(values) >= length + 6:
            return length
    lines = _with_predictors(values)
    rows, total = lines.shape[1], _unexplained(lines)
    best, best_gain = 1, -np.inf
    for length in possible if total > 1e-16 else []:
        # A long season is also tried as a smooth wave, which takes far fewer figures.
        turns = np.exp(2j * np.pi * np.outer([1, 2], np.arange(rows)) / length)
        waves = [np.vstack([lines, turns[:n].real, turns[:n].imag]) for n in (1, 2) if length > 4 * n]
        fits = [(_less_phase_means(wave, 1), len(wave) - len(lines)) for wave in waves]
        for fit, terms in [(_less_phase_means(lines, length), length - 1), *fits]:
            left = max(_unexplained(fit) / total, 1e-12)
            freedom = rows - terms - len(lines)
            if freedom < 1 or left * (freedom + terms) / freedom > 1 - _SMALLEST_SHARE:
                continue
            chance = fdtrc(terms, freedom, (1 - left) / terms / (left / freedom))
            # BIC, stiffened for the number of lengths tried, or a multiple of the true one would win by luck.
            gain = -rows * np.log(left) - terms * np.log(rows * len(possible))
            if chance < _FALSE_ALARMS / len(possible) and gain > best_gain:
                best, best_gain = length, gain
    return best


def prefers_logs(values: Floats, season: int) -> bool:
    """Whether trend, season and previous values clearly fit the logs better, by Box and Cox's likelihood."""
    if values.min() <= 0:
        return False

    def spread(series: Floats) -> float:
        return _unexplained(_less_phase_means(_with_predictors(series), season)) * np.ptp(series[2:]) ** 2

    logs, freedom = np.log(values), len(values) - season - 5
    return freedom > 2 and bool(spread(logs) * np.exp(2 * logs[2:].mean()) < spread(values) * np.exp(-3 / freedom))


def seasonal_shape(values: Floats, season: int) -> Floats:
    """How far each phase lies from the moving average, with as many harmonics as BIC allows.

    Phase 0 is that of the first value. There must be two whole seasons.
    """
    window = np.convolve(np.ones(season), [1.0] if season % 2 else [0.5, 0.5]) / season
    half = len(window) // 2
    swings = values[half : len(values) - half] - np.convolve(values, window, "valid")
    means, rows = _phase_means(swings, season), len(swings)
    means -= means.mean()
    power = 2 * rows * np.abs(np.fft.rfft(means)[1:] / season) ** 2
    noise = ((swings - means[np.arange(rows) % season]) ** 2).sum()
    left = noise + np.cumsum(power[::-1])[::-1] - power + 1e-12 * (swings @ swings) + 1e-300
    harmonics = np.arange(1, len(power) + 1)
    # With one season's worth of swings, all the harmonics would fit the noise exactly.
    score = np.where(2 * harmonics <= 0.6 * rows, rows * np.log(left) + 2 * harmonics * np.log(rows), np.inf)
    return np.roll(np.fft.irfft(np.fft.rfft(means)[: harmonics[score.argmin()] + 1], season), half)


def _with_predictors(values: Floats) -> Floats:
    """Lines for the values, the two before each, and the time; each centered and scaled to a range of 1."""
    lines = np.stack([values[2:], values[1:-1], values[:-2], np.arange(2.0, len(values))])
    ranges = np.ptp(lines, axis=1, keepdims=True)
    return (lines - lines.mean(axis=1, keepdims=True)) / np.where(ranges, ranges, 1)


def _unexplained(lines: Floats) -> float:
    """The sum of squares left when the first line is regressed on the others."""
    residuals = lines[0] - np.linalg.lstsq(lines[1:].T, lines[0], rcond=1e-10)[0] @ lines[1:]
    return float(residuals @ residuals)


def _phase_means(values: Floats, season: int) -> Floats:
    phases = np.arange(len(values)) % season
    return np.bincount(phases, values, season) / np.maximum(np.bincount(phases, minlength=season), 1)


def _less_phase_means(lines: Floats, season: int) -> Floats:
    return np.array([line - np.resize(_phase_means(line, season), len(line)) for line in lines])
