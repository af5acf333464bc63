"""Which columns hold a model's predictions, and what they predict."""

from dataclasses import dataclass

from flowminer.core.variables import Value, Variable, level_text


@dataclass(frozen=True)
class Prediction:
    model: str
    """The model's node id."""
    target: Variable
    classes: tuple[Value, ...] = ()
    """The event first, then falling; empty for an interval target."""
    decides: bool = False
    """A cutoff or a profit matrix adds a decision column."""
    cutoff: float | None = None
    """Of two classes, the event is decided from this probability up."""

    @property
    def value_names(self) -> tuple[str, ...]:
        """One column for each class's probability, or the one predicted value."""
        suffixes = [level_text(level) for level in self.classes] or [""]
        return tuple(f"P_{self.target.name}{suffix}" for suffix in suffixes)

    @property
    def class_name(self) -> str:
        return f"I_{self.target.name}"

    @property
    def decision_name(self) -> str:
        return f"D_{self.target.name}"

    @property
    def names(self) -> tuple[str, ...]:
        """Every column that scoring adds."""
        return (*self.value_names, *[self.class_name] * bool(self.classes), *[self.decision_name] * self.decides)

    def qualified(self, name: str) -> str:
        """A prediction column's name where several models meet."""
        return f"{self.model}::{name}"
