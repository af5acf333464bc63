from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from flowminer.engine.layout import NODE_HEIGHT, NODE_WIDTH, complete_layout, tidy_layout
from flowminer.engine.workflow import NodeEntry, Workflow


@st.composite
def workflows(draw):
    """Any graph with no cycle, with its nodes listed in any order."""
    names = [f"n{index}" for index in range(draw(st.integers(0, 18)))]
    inputs = {
        name: tuple(draw(st.lists(st.sampled_from(names[:index]), max_size=3, unique=True))) if index else ()
        for index, name in enumerate(names)
    }
    return Workflow({name: NodeEntry("assessment", inputs[name]) for name in draw(st.permutations(names))})


def assert_none_overlap(layout):
    for (x, y), (other_x, other_y) in combinations(layout.values(), 2):
        assert abs(x - other_x) >= NODE_WIDTH or abs(y - other_y) >= NODE_HEIGHT


@given(workflows())
def test_every_link_runs_to_the_right_and_no_nodes_overlap(workflow):
    layout = tidy_layout(workflow)
    assert list(layout) == list(workflow.nodes)
    assert_none_overlap(layout)
    for node_id, entry in workflow.nodes.items():
        assert all(layout[source][0] + NODE_WIDTH < layout[node_id][0] for source in entry.inputs)


@given(workflows())
def test_completing_a_layout_moves_nothing_that_has_a_place(workflow):
    workflow.layout = dict(list(tidy_layout(workflow).items())[::2])
    layout = complete_layout(workflow)
    assert layout.keys() == workflow.nodes.keys()
    assert layout.items() >= workflow.layout.items()
    assert_none_overlap(layout)


def test_branches_listed_crosswise_do_not_cross():
    links = {"data": (), "a": ("data",), "b": ("data",), "after_b": ("b",), "after_a": ("a",)}
    y = {
        name: at[1] for name, at in tidy_layout(Workflow({n: NodeEntry("impute", i) for n, i in links.items()})).items()
    }
    assert (y["after_a"], y["after_b"]) == (y["a"], y["b"])
    assert y["data"] == (y["a"] + y["b"]) / 2
