from collections.abc import Sequence

from flowminer.core.dataset import Dataset
from flowminer.core.node import Context, Node, Tab


class ControlPoint(Node):
    """Pass the first input on unchanged.

    Use it as one place from which many branches start, or link several branches to it to run them together.
    """

    tab = Tab.MODIFY
    icon = "mdi6.source-commit"
    keywords = ("junction", "pass through", "hub", "reroute")
    max_inputs = None

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        return inputs[0]
