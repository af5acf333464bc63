"""A decision tree as boxes joined by branches, the root at the top."""

import textwrap

from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from flowminer.core.charts import TreeDiagram
from flowminer.export.charts.axes import shortened
from flowminer.export.style import PALETTE, Style

# The room for one box, in inches, at the full font size.
_CELL_WIDTH, _CELL_HEIGHT = 1.55, 1.35
_FONT_SIZE = 8.5
_LINE_LENGTH = 20


def positions(diagram: TreeDiagram) -> list[tuple[float, int]]:
    """Each box's place across and its depth. Subtrees slide together until they touch."""
    children: list[list[int]] = [[] for _ in diagram.boxes]
    for index, box in enumerate(diagram.boxes):
        if box.parent is not None:
            children[box.parent].append(index)

    def arrange(root: int) -> dict[int, tuple[float, int]]:
        placed: dict[int, tuple[float, int]] = {}
        right_edge: dict[int, float] = {}
        for child in children[root]:
            subtree = arrange(child)
            shift = max((right_edge[depth] + 1 - x for x, depth in subtree.values() if depth in right_edge), default=0)
            for index, (x, depth) in subtree.items():
                placed[index] = (x + shift, depth + 1)
                right_edge[depth] = max(right_edge.get(depth, x + shift), x + shift)
        middle = (placed[children[root][0]][0] + placed[children[root][-1]][0]) / 2 if placed else 0.0
        return placed | {root: (middle, 0)}

    placed = arrange(0)
    left = min(x for x, _ in placed.values())
    return [(placed[index][0] - left, placed[index][1]) for index in range(len(diagram.boxes))]


def natural_size(diagram: TreeDiagram) -> tuple[float, float]:
    across, down = map(max, zip(*positions(diagram), strict=True))
    return max((across + 1) * _CELL_WIDTH + 0.3, 6), (down + 1) * _CELL_HEIGHT + 0.6


def draw(diagram: TreeDiagram, figure: Figure, style: Style) -> None:
    """Each box's text carries its position in `diagram.boxes` as its gid, as `box0`, `box1`, ..."""
    places = positions(diagram)
    across, down = map(max, zip(*places, strict=True))
    axes = figure.subplots()
    axes.set_axis_off()
    axes.set(xlim=(-0.5, across + 0.5), ylim=(down + 0.35, -0.35))
    scale = min(1.0, *(figure.get_size_inches() / natural_size(diagram)))
    shades = LinearSegmentedColormap.from_list("shades", [style.background, PALETTE[0]])
    text = {"ha": "center", "va": "center", "parse_math": False, "in_layout": False, "clip_on": True}
    for index, (box, (x, depth)) in enumerate(zip(diagram.boxes, places, strict=True)):
        if box.parent is not None:
            fork = depth - 0.64
            line = ([places[box.parent][0]] * 2 + [x, x], [depth - 1, fork, fork, depth])
            axes.plot(*line, color=style.muted, linewidth=scale * (0.7 + 3.5 * box.share), alpha=0.55, zorder=1)
            label = "\n".join(textwrap.wrap(box.branch, _LINE_LENGTH + 3, max_lines=2, placeholder=" …"))
            backing = {"facecolor": style.background, "edgecolor": "none", "pad": 1}
            axes.text(x, depth - 0.44, label, text, fontsize=scale * (_FONT_SIZE - 0.5), color=style.ink, bbox=backing)
        frame = {
            "boxstyle": "round,pad=0.45",
            "facecolor": shades(box.shade),
            "edgecolor": style.muted,
            "linewidth": 0.7,
        }
        ink = "#ffffff" if box.shade > 0.62 else style.ink
        lines = "\n".join(shortened(line, _LINE_LENGTH) for line in box.lines)
        axes.text(x, depth, lines, text, fontsize=scale * _FONT_SIZE, color=ink, bbox=frame, gid=f"box{index}")
