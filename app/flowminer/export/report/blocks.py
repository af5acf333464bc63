"""What a report is made of, whatever its format. All text is plain."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Heading:
    text: str
    level: Literal[1, 2, 3]
    """A part of the report, a node, or one of a node's results."""


@dataclass(frozen=True)
class Text:
    text: str
    tone: Literal["body", "aside", "warning", "error", "listing"] = "body"
    """A listing keeps its line breaks and indentation."""


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    total_rows: int
    total_columns: int

    def omission(self, shown: int) -> str:
        """What is left out when only so many rows are shown."""
        sizes = (
            (min(shown, len(self.rows)), self.total_rows, "rows"),
            (len(self.columns), self.total_columns, "columns"),
        )
        cut = " and ".join(f"{part:,} of {whole:,} {noun}" for part, whole, noun in sizes if part < whole)
        return cut and f"The first {cut}."


@dataclass(frozen=True)
class Picture:
    title: str
    png: bytes
    width: float
    height: float
    """In inches."""


Block = Heading | Text | Table | Picture


@dataclass(frozen=True)
class Document:
    title: str
    byline: str
    blocks: list[Block]
