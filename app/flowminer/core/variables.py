"""What a column means: its kind of value, its role in a model and its level of measurement."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from flowminer.core.errors import DataError, listed, missing_column

Value = float | str
"""One level of a class variable, as its column holds it."""


class Kind(StrEnum):
    NUMBER = "number"
    TEXT = "text"
    DATE = "date"


class Role(StrEnum):
    INPUT = "input"
    TARGET = "target"
    REJECTED = "rejected"
    ID = "id"
    FREQUENCY = "frequency"
    TIME = "time"


class Level(StrEnum):
    BINARY = "binary"
    NOMINAL = "nominal"
    ORDINAL = "ordinal"
    INTERVAL = "interval"


class Partition(StrEnum):
    TRAIN = "train"
    VALIDATE = "validate"
    TEST = "test"

    @property
    def code(self) -> int:
        """How `Dataset.partition` stores it."""
        return list(Partition).index(self)


@dataclass(frozen=True)
class Spelling:
    """How a file wrote a column's values, so that new rows can be read alike. Empty where it did not show."""

    decimal: str = ""
    date_order: str = ""
    zone: str = ""
    """The offset from UTC in which its times are held, as in +02:00."""
    missing: tuple[str, ...] = ()
    """Words that stand for a missing value."""


@dataclass(frozen=True)
class Variable:
    name: str
    kind: Kind = Kind.NUMBER
    role: Role = Role.INPUT
    level: Level = Level.INTERVAL
    label: str = ""
    event: str | None = None
    """The class of interest, as text. Unset, it is the class that sorts last."""
    order: tuple[str, ...] = ()
    """An ordinal text variable's levels, lowest first. Unset, they sort alphabetically."""
    priors: Mapping[str, float] = field(default_factory=dict)
    """A target's true class shares, where the training rows do not reflect them."""
    priors_stated: bool = False
    """The user gave the priors, so held-out rows may not reflect them either. After balancing, they still do."""
    profit: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """What a row earns, by its actual class and then the class decided. A cost is negative; a gap is 0."""
    value_labels: Mapping[str, str] = field(default_factory=dict)
    note: str = ""
    """How the column was read, or why it has this role."""
    spelling: Spelling = Spelling()
    made_from: tuple[str, ...] = ()
    """In a merged, appended, aggregated or scored table, the earlier columns that decided its values."""
    provisional: bool = False
    """Described before a run, which may turn out otherwise."""

    @property
    def is_class(self) -> bool:
        return self.level != Level.INTERVAL


Variables = Mapping[str, Variable]


def level_text(value: Value) -> str:
    """A level as users write it: 1.0 is '1'."""
    if isinstance(value, str):
        return value
    number = float(value)
    return str(int(number)) if number.is_integer() and abs(number) < 1e16 else repr(number)


def with_role(variables: Variables, role: Role) -> list[Variable]:
    return [variable for variable in variables.values() if variable.role == role]


def chosen_variables(variables: Variables, names: Collection[str]) -> list[Variable]:
    """The variables that a setting names. An unknown name is refused."""
    for name in names:
        if name not in variables:
            raise missing_column(name, variables)
    return [variables[name] for name in names]


def only_one(variables: Variables, role: Role) -> Variable | None:
    found = with_role(variables, role)
    if len(found) > 1:
        raise DataError(
            f"Several variables have the role {role}: {listed(variable.name for variable in found)}. "
            "Keep one on this branch and reject the others with a Metadata node."
        )
    return found[0] if found else None


def require_target(variables: Variables) -> Variable:
    if target := only_one(variables, Role.TARGET):
        return target
    raise DataError("There is no target. Give one variable the role target, in the data source or a Metadata node.")


def unused_name(wanted: str, taken: Mapping[str, object]) -> str:
    """`wanted`, numbered if need be so that a new column never replaces one of the user's."""
    name, copy = wanted, 1
    while name in taken:
        copy += 1
        name = f"{wanted}_{copy}"
    return name
