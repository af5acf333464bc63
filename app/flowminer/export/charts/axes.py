"""The look that all charts' axes share."""

import math
import textwrap
from collections.abc import Sequence
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from flowminer.export.style import Style

_MOST_LABELS = 60
_PANELS_ACROSS = 3
_CHARACTERS_PER_INCH = 12


def panel_grid(count: int) -> tuple[int, int]:
    """How many panels go down and across."""
    across = 2 if count == 4 else min(max(count, 1), _PANELS_ACROSS)
    return math.ceil(max(count, 1) / across), across


def make_panels(
    figure: Figure, names: Sequence[str], x_label: str, y_label: str, style: Style, shared: bool = True
) -> list[Axes]:
    down, across = panel_grid(len(names))
    characters_up = max(int(_CHARACTERS_PER_INCH * (figure.get_figheight() / down - 0.7)), 18)
    cells = list(figure.subplots(down, across, sharey=shared, squeeze=False).flat)
    for unused in cells[len(names) :]:
        unused.remove()
    for index, (axes, name) in enumerate(zip(cells, names, strict=False)):
        axes.set_facecolor(style.background)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(style.muted)
        axes.tick_params(colors=style.muted, labelsize=9, length=3)
        axes.set_title(shortened(name), y=1.0, fontsize=10, color=style.ink, parse_math=False)
        if index >= len(names) - across:
            axes.set_xlabel(shortened(x_label, 70), fontsize=10, color=style.ink, parse_math=False)
        if index % across == 0:
            axes.set_ylabel(
                textwrap.fill(shortened(y_label, 70), characters_up), fontsize=10, color=style.ink, parse_math=False
            )
    return cells[: len(names)]


def label_categories(axis: Axis, names: Sequence[str], room: int | None = None) -> None:
    """Name positions 0, 1, ... Labels are slanted if they need more than `room` characters side by side."""
    positions = range(0, len(names), math.ceil(len(names) / _MOST_LABELS) or 1)
    labels = [shortened(names[position]) for position in positions]
    slanted = room is not None and len(labels) * (max(map(len, labels), default=0) + 1) > room
    align: Literal["right", "center"] = "right" if slanted or room is None else "center"
    axis.set_ticks(positions, labels, parse_math=False, rotation=40 * slanted, ha=align, rotation_mode="anchor")


def shortened(text: str, most: int = 36) -> str:
    text = " ".join(text.splitlines())
    return text if len(text) <= most else text[: most - 1] + "…"
