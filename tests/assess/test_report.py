from html.parser import HTMLParser

import pandas as pd
import pytest

from flowminer.core.errors import WorkflowError
from flowminer.engine.cache import Cache
from flowminer.engine.worker import Session
from flowminer.engine.workflow import Note, Workflow
from flowminer.export.report import pdf, report_service, write_report
from flowminer.export.report.blocks import Document, Text
from flowminer.export.report.content import _table
from tests.support import mixed_table, source_flow

MARKUP = '<script>alert(1)</script><img src="x"> {{ 7 * 7 }} $x^$ & věk'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_whole_self_contained_and_keeps_text_as_text(tmp_path):
    table = mixed_table(200).rename(columns={"age": MARKUP}).replace({"north": MARKUP})
    flow = source_flow(tmp_path, table, "spend").add("split", "partition", "data", train=60, validate=40)
    flow.add("model", "regression", "split").add("compare", "assessment", "model").add("broken", "cutoff", "model")
    flow.title, flow.notes = MARKUP, [Note(MARKUP)]
    outcome = flow.run(cache=False)
    write_report(outcome, tmp_path / "report.html", tmp_path / "report.PDF")
    page = Page(tmp_path / "report.html")
    assert "script" not in page.tags
    assert all(address.startswith(("#", "data:image/png")) for address in page.addresses)
    assert sum(address.startswith("data:") for address in page.addresses) > len(outcome["compare"].charts)
    verdict = outcome["compare"].results.texts["summary"].partition("\n")[0]
    for expected in (f"region={MARKUP}", verdict, "200 rows and 7 columns from table0.csv", outcome["broken"].error):
        assert expected in page.text
    assert str(tmp_path) not in page.text
    assert (tmp_path / "report.PDF").read_bytes().startswith(b"%PDF")


def test_pages_take_any_table_or_text():
    frame = pd.DataFrame({f"{'long ' * 30}{n}": ["W" * 900, MARKUP, None] * 100 for n in range(30)})
    table = _table(MARKUP, frame)
    assert table.omission(20) == "The first 20 of 300 rows and 24 of 30 columns."
    blocks = [_table("", frame.iloc[:3, :3]), Text(MARKUP * 400, "warning"), Text(f"{MARKUP * 9}\n" * 60, "listing")]
    assert pdf.render(Document(MARKUP, "", blocks)).count(b"/Type /Page\n") > 3


def test_the_service_reports_even_an_empty_workflow_and_refuses_other_formats(tmp_path):
    session = Session(Cache(), lambda event: None)
    report_service(session, Workflow(), tmp_path / "empty.html")
    assert "No predictive model" in Page(tmp_path / "empty.html").text
    with pytest.raises(WorkflowError, match=r"\.html or \.pdf"):
        report_service(session, Workflow(), tmp_path / "data.csv")
    assert not (tmp_path / "data.csv").exists()
