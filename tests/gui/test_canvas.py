import random
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QGuiApplication, QImage, QWheelEvent
from PySide6.QtWidgets import QApplication

from flowminer.engine.catalog import catalog
from flowminer.engine.layout import NODE_HEIGHT, NODE_WIDTH, tidy_layout
from flowminer.engine.workflow import Workflow
from flowminer.engine.workflow_file import to_toml
from flowminer.gui import theme
from flowminer.gui.icons import has_icon
from tests.gui.panel_support import wait_for
from tests.gui.user import PLAIN

SHIFT = Qt.KeyboardModifier.ShiftModifier
EMPTY = QPoint(400, 520)
pytestmark = pytest.mark.usefixtures("no_worker")


@pytest.fixture
def user(user):
    flow = Workflow().add("data", "data_source", path="table.csv").add("split", "partition", "data")
    user.open(flow.add("tree", "tree", "split", max_depth=3).add("compare", "assessment", "tree"))
    return user


def offered():
    return [choice.key for choice in QApplication.activePopupWidget().list.choices]


def overlapping(layout):
    places = list(layout.values())
    return [
        (one, other)
        for index, one in enumerate(places)
        for other in places[:index]
        if abs(one[0] - other[0]) < NODE_WIDTH and abs(one[1] - other[1]) < NODE_HEIGHT
    ]


@pytest.mark.parametrize(
    ("source", "target", "reason"),
    [
        ("tree", "split", "loop"),
        ("split", "data", "takes no input"),
        ("split", "compare", "needs a model"),
        ("data", "split", "already feeds"),
    ],
)
def test_a_link_that_cannot_be_made_says_why_while_it_is_dragged(user, source, target, reason):
    end = user.hold(user.output(source), target)
    assert user.canvas.hint.isVisible()
    assert reason in user.canvas.hint.text()
    user.release(end)
    assert not user.canvas.hint.isVisible()
    assert not user.document.undo_stack.canUndo()


def test_a_new_link_into_a_node_with_one_input_says_what_it_replaces(user):
    end = user.hold(user.output("data"), "tree")
    assert user.canvas.hint.text() == "Replaces the link from split"
    user.release(end)
    assert user.nodes["tree"].inputs == ("data",)


def test_a_link_dragged_into_empty_space_offers_what_fits(user):
    user.drag(user.output("split"), EMPTY)
    assert "regression" in offered()
    assert not {"data_source", "assessment"} & set(offered())
    user.type("regress")
    assert user.nodes["regression"].inputs == ("split",)
    assert (user.input("regression") - EMPTY).manhattanLength() < 8


def test_a_link_dragged_backward_offers_what_can_come_before(user):
    user.drag(user.input("compare"), EMPTY)
    assert "impute" not in offered()
    user.type("neural")
    assert user.nodes["compare"].inputs == ("tree", "neural_net")


def test_a_node_dropped_on_a_link_goes_into_it_and_makes_room(user):
    user.drag_from_palette("impute", ("split", "tree"))
    assert user.links == {("data", "split"), ("split", "impute"), ("impute", "tree"), ("tree", "compare")}
    assert not overlapping(user.document.workflow.layout)


def test_a_loose_node_moved_onto_a_link_goes_into_it_as_one_edit(user):
    user.drag_from_palette("impute", EMPTY)
    before = user.document.workflow
    user.drag("impute", ("data", "split"))
    assert {("data", "impute"), ("impute", "split")} <= user.links
    user.keys("Ctrl+Z")
    assert user.document.workflow == before


def test_a_node_that_does_not_fit_a_link_stays_loose(user):
    links = user.links
    user.drag_from_palette("data_source", ("split", "tree"))
    assert "data_source" in user.nodes
    assert user.links == links


def test_a_link_is_selected_and_deleted(user):
    user.click(("split", "tree"))
    user.keys("Del")
    assert user.links == {("data", "split"), ("tree", "compare")}


def test_several_nodes_are_selected_and_moved_together(user):
    before = user.document.workflow.layout
    user.drag(user.point("split") - QPoint(20, 90), user.point("tree") + QPoint(20, 90))
    user.click("compare", SHIFT)
    user.click("split", SHIFT)
    assert user.diagram.selected_nodes() == ["tree", "compare"]
    user.drag("tree", user.point("tree") + QPoint(0, 80))
    moved = {node_id: y - before[node_id][1] for node_id, (_, y) in user.document.workflow.layout.items()}
    assert moved["tree"] == moved["compare"] > 60
    assert moved["data"] == moved["split"] == 0


@pytest.mark.parametrize("key", ["Esc", "Ctrl+Z"])
def test_a_drag_that_is_interrupted_leaves_the_diagram_as_the_workflow_says(user, key):
    user.drag_from_palette("impute", EMPTY)
    user.drag("impute", EMPTY - QPoint(100, 0))
    end = user.hold("impute", EMPTY + QPoint(150, 0))
    user.keys(key)
    workflow = user.document.workflow
    user.release(end)
    assert user.document.workflow is workflow
    assert user.diagram.nodes["impute"].pos() == QPointF(*workflow.layout["impute"])


def test_a_flow_is_built_with_the_keyboard_alone(user):
    user.keys("Right", "Right", "Space")
    user.type("regression")
    user.keys("L")
    user.type("compare")
    user.keys("F2")
    user.type("Logit <b>&")
    assert user.nodes["compare"].inputs == ("tree", "regression")
    assert user.face("regression").title == "Logit <b>&"
    assert "Logit &lt;b&gt;&amp;" in user.face("regression").tooltip
    y = user.document.workflow.layout["regression"][1]
    user.keys("Ctrl+Down", "Shift+L")
    user.type("split")
    assert user.document.workflow.layout["regression"][1] > y
    assert user.nodes["regression"].inputs == ()
    user.keys("Shift+Up", "Del")
    assert list(user.nodes) == ["data", "split", "compare"]


def test_space_after_several_models_offers_what_takes_them_all(user):
    user.click("tree")
    user.keys("Ctrl+D")
    assert (user.nodes["tree_2"].inputs, user.nodes["tree_2"].settings) == (("split",), {"max_depth": 3})
    user.click("tree", SHIFT)
    user.keys("Space")
    assert "impute" not in offered()
    user.type("assessment")
    assert user.nodes["assessment"].inputs == ("tree", "tree_2")


def test_the_palette_is_searched_by_keyword(user):
    user.click("data")
    user.keys("Ctrl+K")
    user.type("holdout")
    assert user.nodes["partition"].inputs == ("data",)


def test_the_canvas_keys_leave_typing_in_other_panes_alone(user):
    user.click("tree")
    user.keys("Ctrl+K")
    user.type("n t l", confirm=False)
    user.keys("Backspace", "Del")
    assert user.editor.node_palette.search.text() == "n t "
    assert not user.document.undo_stack.canUndo()


def test_f6_visits_each_pane_and_returns(user):
    user.click("tree")
    user.keys("F6")
    assert user.editor.properties.isAncestorOf(user.window.focusWidget())
    user.keys("F6")
    assert user.editor.node_palette.search.hasFocus()
    user.keys("F6")
    assert user.canvas.hasFocus()


def test_nodes_are_copied_into_another_window(user, new_user):
    user.click("split")
    user.click("tree", SHIFT)
    user.keys("Ctrl+C")
    other = new_user()
    other.keys("Ctrl+N", "Ctrl+V", "Ctrl+V")
    assert other.links == {("split", "tree"), ("split_2", "tree_2")}
    assert other.nodes["tree_2"].settings["max_depth"] == 3
    assert not overlapping(other.document.workflow.layout)


@pytest.mark.parametrize("text", ["", "hello", "a = 1", "format = 1\n[nodes.x]\ntype = 'nothing'"])
def test_pasting_anything_else_says_so_and_changes_nothing(user, text):
    QGuiApplication.clipboard().setText(text)
    user.keys("Ctrl+V")
    assert user.window.statusBar().currentMessage().startswith("The clipboard holds no nodes")
    assert not user.document.undo_stack.canUndo()


def test_a_note_is_written_widened_and_removed_by_emptying_it(user):
    user.keys("N")
    user.type("Why <15?", confirm=False)
    user.keys("Shift+Return")
    user.type("See task 2.")
    user.keys(*["Ctrl+Down"] * 8)
    (note,) = user.document.workflow.notes
    assert note.text == "Why <15?\nSee task 2."
    edge = user.canvas.mapFromScene(note.x + note.width - 3, note.y + 15)
    user.drag(edge, edge + QPoint(60, 0))
    assert user.document.workflow.notes[0].width > note.width + 50
    user.double_click(edge)
    user.keys("Ctrl+A", "Del", "Return")
    assert not user.document.workflow.notes


def test_escape_drops_a_new_name(user):
    user.click("tree")
    user.keys("F2")
    user.type("Oak", confirm=False)
    user.keys("Esc")
    assert not user.document.undo_stack.canUndo()


def test_tidying_and_fitting_bring_everything_back_into_view(user):
    user.drag("tree", "data")
    user.keys("T")
    assert user.document.workflow.layout == tidy_layout(user.document.workflow)
    at = user.point("tree")
    turn = QWheelEvent(
        at, at, QPoint(), QPoint(0, 600), Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase, False
    )
    QApplication.sendEvent(user.surface, turn)
    assert (user.point("tree") - at).manhattanLength() <= 4
    assert not user.canvas.visible_area().contains(user.diagram.itemsBoundingRect())
    user.keys("Ctrl+0")
    assert user.canvas.visible_area().contains(user.diagram.itemsBoundingRect())


def test_the_context_menu_acts_on_the_node_under_the_mouse(user):
    for node_id in ("tree", "split"):
        at = user.point(node_id)
        QApplication.sendEvent(user.surface, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, at))
        user.keys("T")  # Cut. On the canvas itself, T tidies.
        wait_for(lambda: QApplication.activePopupWidget() is None)
    assert list(user.nodes) == ["data", "compare"]


def test_the_diagram_is_exported_as_a_picture(user, tmp_path):
    for suffix in ("png", "svg", "pdf"):
        user.will_answer(tmp_path / f"flow.{suffix}")
        user.menu("Export Diagram")
    assert QImage(tmp_path / "flow.png").width() > 4 * NODE_WIDTH * 2
    texts = {text.strip() for text in ElementTree.parse(tmp_path / "flow.svg").getroot().itertext()}
    assert {"split", "Decision Tree", "compare"} <= texts
    assert (tmp_path / "flow.pdf").read_bytes().startswith(b"%PDF")


def test_the_theme_repaints_the_canvas_and_is_remembered(user, new_user):
    def lightness():
        picture = user.surface.grab().toImage()
        return [picture.pixelColor(at).lightness() for at in (EMPTY, user.point("tree", QPointF(150, 50)))]

    assert min(lightness()) > 200
    user.menu("Dark")
    assert max(lightness()) < 80
    new_user()
    assert theme.is_dark()
    user.menu("System")
    assert not theme.is_dark()


def test_every_node_has_its_icon_in_the_font(qapp):
    assert [spec.icon for spec in catalog().values() if not has_icon(spec.icon)] == []


def random_edit(user, rng):
    def node():
        return rng.choice(list(user.nodes))

    def spot():
        return QPoint(rng.randrange(40, user.surface.width() - 40), rng.randrange(40, user.surface.height() - 40))

    def on_a_node(*keys, typed=None):
        user.click(node())
        user.click(node(), SHIFT if rng.random() < 0.2 else PLAIN)
        user.keys(*keys)
        if typed and (QApplication.activePopupWidget() or not user.canvas.hasFocus()):
            user.type(typed)
        if popup := QApplication.activePopupWidget():
            popup.close()
            user.come_back()

    def change_setting():
        for node_id in [node_id for node_id, entry in user.nodes.items() if "seed" in entry.spec.settings][:1]:
            user.document.patch("Change seed", {node_id: {"seed": rng.choice([None, 1, 2])}})

    types = ["impute", "tree", "regression", "assessment", "data_source", "partition", "merge"]
    edits = [
        lambda: user.drag_from_palette(rng.choice(types), spot()),
        lambda: user.drag_from_palette(rng.choice(types), rng.choice([*sorted(user.links), spot()])),
        lambda: user.link(node(), node()),
        lambda: user.drag(node(), spot()),
        lambda: on_a_node("Del"),
        lambda: on_a_node("Ctrl+D"),
        lambda: on_a_node("Ctrl+X", "Ctrl+V"),
        lambda: on_a_node("Ctrl+Left"),
        lambda: on_a_node("F2", typed=f"name {rng.randrange(99)}"),
        lambda: on_a_node("N", typed="a note"),
        lambda: on_a_node("Shift+L", typed=" "),
        lambda: on_a_node("Space", typed="metadata"),
        lambda: user.keys("T"),
        change_setting,
    ]
    user.keys("Ctrl+0")
    (rng.choice(edits) if user.nodes else edits[0])()


def state(user):
    """The workflow, its file, and what the canvas shows of it."""
    diagram, workflow = user.diagram, user.document.workflow
    workflow.check_structure()
    assert {node_id: item.pos().toTuple() for node_id, item in diagram.nodes.items()} == workflow.layout
    assert set(diagram.links) == user.links
    assert [item.note for item in diagram.notes] == workflow.notes
    assert len([item for item in diagram.items() if not item.parentItem()]) == len(workflow.nodes) + len(
        user.links
    ) + len(workflow.notes)
    return to_toml(workflow, None), {node_id: item.face for node_id, item in diagram.nodes.items()}


@pytest.mark.parametrize("seed", [1, 2])
def test_undo_reverses_a_random_sequence_of_edits_exactly(user, seed):
    rng, stack = random.Random(seed), user.document.undo_stack
    states = {0: state(user)}
    for _ in range(60):
        random_edit(user, rng)
        states[stack.index()] = state(user)
    assert len({stack.text(index).split()[0] for index in range(stack.count())}) >= 8
    for key, possible in (("Ctrl+Z", stack.canUndo), ("Ctrl+Shift+Z", stack.canRedo)):
        for _ in range(stack.count()):
            user.keys(key)
            assert state(user) == states.get(stack.index(), state(user))
        assert not possible()
