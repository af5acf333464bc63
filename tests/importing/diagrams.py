"""Writing synthetic diagrams in Enterprise Miner's form."""

from itertools import pairwise
from xml.sax.saxutils import escape, quoteattr

from flowminer.engine.importing import import_diagram
from tests.support import mixed_table

ROLES = {"BUY": {"ROLE": "TARGET", "LEVEL": "BINARY"}, "Grade": {"ROLE": "REJECTED"}, "SPEND": {"ROLE": "REJECTED"}}


def tag(name, inside="", /, **attributes):
    return f"<{name} {' '.join(f'{k}={quoteattr(str(v))}' for k, v in attributes.items())}>{inside}</{name}>"


def node(node_id, component, *, edits=None, files=None, inside="", at=(0, 0), label="", **properties):
    deltas = [
        tag("DELTA", Variable=name, AttributeName=attribute, AttributeValue=value)
        for name, attributes in (edits or {}).items()
        for attribute, value in attributes.items()
    ]
    attached = [
        tag(name, content if content.startswith("<") else text(content)) for name, content in (files or {}).items()
    ]
    inside += tag("EmVariableAttributes", "".join(deltas)) + tag("EmFileProperties", "".join(attached))
    own = {"COMPONENT": component, "ID": node_id, "X": at[0], "Y": at[1], "DESCRIPTION": label}
    return tag("NODE", tag("PROPERTIES", inside, **properties), **own)


def text(content):
    return tag("Data", f"<![CDATA[\n{escape(content, {chr(34): '&quot;'})}\n]]>")


def rows(*lines):
    return tag("Data", "".join(tag("Obs", **line) for line in lines))


def source(node_id="Ids", **options):
    return node(node_id, "DataSource", **{"edits": ROLES} | options)


def write(folder, nodes, *chains, note="", version=14):
    """Each chain is ids with spaces between, linked one to the next."""
    links = [tag("CONNECTION", FROM=start, TO=end) for chain in chains for start, end in pairwise(chain.split())]
    body = tag(
        "Workspace", tag("NODES", "".join(nodes)) + tag("CONNECTIONS", "".join(links)) + tag("NOTES", text(note))
    )
    path = folder / "diagram.xml"
    path.write_text(body if version == 6 else tag("_ROOT_", body, EMVERSION=version), encoding="utf-8")
    return path


def table_file(folder, frame=None, name="table.csv"):
    (mixed_table() if frame is None else frame).to_csv(folder / name, index=False)
    return folder / name


def imported(folder, nodes, *chains, frame=None, bound=True):
    outcome = import_diagram(write(folder, nodes, *chains), {}, table_file(folder, frame) if bound else None)
    return outcome.workflow, "\n".join(outcome.summary)
