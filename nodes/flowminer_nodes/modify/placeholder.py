from collections.abc import Sequence

from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError
from flowminer.core.node import Context, Node, Tab
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.variables import Variables


class Placeholder(Node):
    """Stand in for a step that FlowMiner cannot do, such as an imported SAS Code node.

    Its text is kept to be read, and is never run. Nothing after it runs until you replace it with
    other nodes or set it to bypass, which passes its first input on unchanged.
    """

    tab = Tab.MODIFY
    icon = "mdi6.puzzle-remove-outline"
    keywords = ("sas code", "unsupported", "bypass", "to do")
    min_inputs, max_inputs = 0, None

    class Settings(NodeSettings):
        bypass: bool = setting(False, "Go on without this step: pass the first input on unchanged.")
        stands_for: str = setting("", "The step that is missing.")
        text: str = setting("", "Its code and settings, for reading only.", editor="text")

    settings: Settings

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        self._check_bypassed(len(inputs))
        return inputs[0]

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        self._check_bypassed(len(inputs))
        context.warn("bypassed", f"{self._step} is left out, so later results may differ from the original's.")
        context.results.headline = "Bypassed"
        return inputs[0]

    @property
    def _step(self) -> str:
        return f"The step '{self.settings.stands_for or self.id}'"

    def _check_bypassed(self, inputs: int) -> None:
        if not (self.settings.bypass and inputs):
            remedy = "other nodes, or set bypass to go on without it" if inputs else "a data source"
            raise DataError(f"{self._step} has no counterpart in FlowMiner. Replace this placeholder with {remedy}.")
