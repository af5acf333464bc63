"""Colors and formats for charts. Free of heavy imports."""

from collections.abc import Sequence
from dataclasses import dataclass

CHART_FORMATS = ("png", "svg", "pdf")

# Okabe and Ito's colors, then some of Tol's: both sets were made to be told apart with color blindness.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#999933", "#882255", "#44AA99", "#888888")


@dataclass(frozen=True)
class Style:
    models: Sequence[str] = ()
    """The workflow's model nodes. A model's place here gives its color in every chart."""
    dark: bool = False

    @property
    def background(self) -> str:
        return "#1e2127" if self.dark else "#ffffff"

    @property
    def ink(self) -> str:
        return "#e6e8eb" if self.dark else "#1f2933"

    @property
    def muted(self) -> str:
        return "#9aa4b1" if self.dark else "#616e7c"

    @property
    def grid(self) -> str:
        return "#343a44" if self.dark else "#e4e7eb"

    def color(self, model: str, position: int = 0) -> str:
        """A model's color, or else the color for that position in the legend."""
        return PALETTE[(self.models.index(model) if model in self.models else position) % len(PALETTE)]
