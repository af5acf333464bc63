"""Errors meant for the user. Each is a sentence that names the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class FlowMinerError(Exception):
    """A problem the user can fix; shown without a traceback."""


class DataError(FlowMinerError):
    """A node cannot work with the data it was given."""


class WorkflowError(FlowMinerError):
    """A workflow, a setting or a call is invalid."""


class FormulaError(DataError):
    """A formula cannot be read or computed. `position` is the offending character, where known."""

    def __init__(self, message: str, position: int | None = None) -> None:
        super().__init__(message)
        self.position = position


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote names for a message, cutting a long list short."""
    quoted = [f"'{name}'" for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def counted(count: float, noun: str) -> str:
    """'1 row', '2,500 rows'."""
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: its nearest match, or else the choices."""
    by_folded = {choice.casefold(): choice for choice in known}
    if close := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[close[0]]}'?"
    return f"Choose from {listed(by_folded.values(), 15)}." if by_folded else "Remove it."


def missing_column(name: str, known: Iterable[str]) -> DataError:
    return DataError(f"There is no column '{name}'. {suggestion(name, known)}")


def cause_and_remedy(error: Exception) -> str:
    """Any error as a sentence for the user."""
    if isinstance(error, FlowMinerError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Take a sample of the rows, reject some inputs, or close other programs."
    if isinstance(error, OSError):
        cause = f"Cannot use {error.filename or 'a file'}: {error.strerror or error}."
        return f"{cause} Check the path, its permissions and the free space."
    return f"An unexpected {type(error).__name__}: {error}. This is a fault in FlowMiner; please report it."
