"""The report as one HTML file, with its images inside and no script."""

from base64 import b64encode

from jinja2 import Environment, PackageLoader, StrictUndefined

from flowminer.export.report.blocks import Document

_ROWS_UNFOLDED = 15


def render(document: Document) -> bytes:
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "base64": lambda png: b64encode(png).decode()}
    page = environment.get_template("report.html").render(document=document, unfolded=_ROWS_UNFOLDED)
    return page.encode(errors="replace")
