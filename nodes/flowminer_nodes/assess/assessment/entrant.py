"""One model in a comparison."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from flowminer.core.dataset import Dataset
from flowminer.core.prediction import Prediction
from flowminer.core.statistics import Outcomes
from flowminer.core.variables import Partition


@dataclass(frozen=True, eq=False)
class Entrant:
    name: str
    data: Dataset
    outcomes: dict[Partition, Outcomes]

    @property
    def prediction(self) -> Prediction:
        return self.data.require_prediction()


def each_part(entrants: Sequence[Entrant]) -> Iterator[tuple[str, str, Outcomes]]:
    """The model, the partition and the outcomes there."""
    return ((entrant.name, part.value, outcomes) for entrant in entrants for part, outcomes in entrant.outcomes.items())


def showcase(entrants: Sequence[Entrant]) -> Partition:
    """The partition for a chart that has room for only one."""
    return next(part for part in (Partition.VALIDATE, Partition.TEST, Partition.TRAIN) if part in entrants[0].outcomes)
