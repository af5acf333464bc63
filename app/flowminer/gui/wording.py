"""Names and values as the window shows them."""

import html

from flowminer.engine.services.views import Cell

_ACRONYMS = {
    *("roc", "ks", "ase", "rmse", "mae", "aic", "sbc", "svm", "sql", "url", "woe", "id3", "cart", "rbf", "iqr", "mad"),
    *("dmy", "mdy", "ymd", "arima", "ets"),
}


def titled(name: str) -> str:
    """'cumulative_lift' as 'Cumulative lift'."""
    words = " ".join(word.upper() if word in _ACRONYMS else word for word in name.split("_"))
    return words[:1].upper() + words[1:]


def tip(text: str) -> str:
    """A tooltip that wraps, and shows `<b>` as typed."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


def button_text(text: str) -> str:
    """Qt takes a lone & for a shortcut."""
    return text.replace("&", "&&")


def cell_text(cell: Cell) -> str:
    """A value for reading: whole numbers in full, and others to about five digits."""
    if cell is None or isinstance(cell, str):
        return cell or ""
    size = abs(cell)
    if size < 1e15 and cell == int(cell):
        return str(int(cell))
    if 1 <= size < 1e15:
        return f"{cell:.{4 if size < 100 else 2}f}".rstrip("0").rstrip(".")
    return f"{cell:.5g}"
