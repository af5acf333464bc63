"""The items that mirror the document. An edit changes the document, and the scene follows."""

from collections.abc import Collection

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtWidgets import QGraphicsScene

from flowminer.engine.editing import Link
from flowminer.gui.canvas.faces import champions, current_summary, face_of
from flowminer.gui.canvas.items import LinkItem, NodeItem, NoteItem
from flowminer.gui.document import Document


class Diagram(QGraphicsScene):
    chosen = Signal()
    """The selected nodes, notes or link changed."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.document = document
        self.nodes: dict[str, NodeItem] = {}
        self.links: dict[Link, LinkItem] = {}
        self.notes: list[NoteItem] = []
        self.selected_link: Link | None = None
        self._champions: set[str] = set()
        self.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)  # An index costs more than it saves in a drag.
        self.selectionChanged.connect(self.chosen)
        document.loaded.connect(self.select)
        document.changed.connect(self.follow_document)
        document.node_updated.connect(self._show_node)
        for signal in (document.outlooks_changed, document.run_started, document.run_finished):
            signal.connect(self._show_states)
        self.follow_document()

    def selected_nodes(self) -> list[str]:
        return [node_id for node_id, item in self.nodes.items() if item.isSelected()]

    def selected_notes(self) -> list[int]:
        return [index for index, item in enumerate(self.notes) if item.isSelected()]

    def only_selected_node(self) -> str | None:
        selected = self.selected_nodes()
        return selected[0] if len(selected) == 1 else None

    def select(self, nodes: Collection[str] = (), notes: Collection[int] = (), link: Link | None = None) -> None:
        self.blockSignals(True)
        for node_id, node in self.nodes.items():
            node.setSelected(node_id in nodes)
        for index, note in enumerate(self.notes):
            note.setSelected(index in notes)
        self.blockSignals(False)
        self.selected_link = link
        self.highlight(link)
        self.chosen.emit()

    def highlight(self, link: Link | None) -> None:
        for each, item in self.links.items():
            item.highlight(each == link)

    def item_at(self, point: QPointF) -> NodeItem | NoteItem | None:
        return next((item for item in self.items(point) if isinstance(item, NodeItem | NoteItem)), None)

    def link_at(self, point: QPointF, reach: float = 8) -> Link | None:
        nearby = self.items(
            QRectF(point.x() - reach, point.y() - reach, 2 * reach, 2 * reach),
            Qt.ItemSelectionMode.IntersectsItemBoundingRect,
        )
        links = [item for item in nearby if isinstance(item, LinkItem)]
        return next(
            (item.link for near in (reach / 4, reach / 2, reach) for item in links if item.passes(point, near)), None
        )

    def restyle(self) -> None:
        self.highlight(self.selected_link)
        for item in self.items():
            item.update()

    def follow_document(self) -> None:
        workflow, before = self.document.workflow, (self.selected_nodes(), self.selected_notes(), self.selected_link)
        wanted = [(source, node_id) for node_id, entry in workflow.nodes.items() for source in entry.inputs]
        self.blockSignals(True)
        for link in self.links.keys() - wanted:
            self.removeItem(self.links.pop(link))
        for node_id in self.nodes.keys() - workflow.nodes.keys():
            self.removeItem(self.nodes.pop(node_id))
        for node_id in workflow.nodes:
            if node_id not in self.nodes:
                self.nodes[node_id] = NodeItem(node_id, face_of(self.document, node_id, False))
                self.addItem(self.nodes[node_id])
            self.nodes[node_id].setPos(*workflow.layout[node_id])
        for link in wanted:
            if link not in self.links:
                self.links[link] = LinkItem(link, self.nodes[link[0]], self.nodes[link[1]])
                self.addItem(self.links[link])
            self.links[link].follow()
        self._follow_notes()
        self.blockSignals(False)
        if self.selected_link not in self.links:
            self.selected_link = None
        self._show_states()
        if before != (self.selected_nodes(), self.selected_notes(), self.selected_link):
            self.chosen.emit()

    def _follow_notes(self) -> None:
        notes = self.document.workflow.notes
        while len(self.notes) > len(notes):
            self.removeItem(self.notes.pop())
        for note in notes[len(self.notes) :]:
            self.notes.append(NoteItem(note))
            self.addItem(self.notes[-1])
        for item, note in zip(self.notes, notes, strict=True):
            item.show_note(note)

    def _show_states(self) -> None:
        self._champions = champions(self.document)
        for node_id, item in self.nodes.items():
            item.show_face(face_of(self.document, node_id, node_id in self._champions))
        self._show_sizes(self.links.values())

    def _show_node(self, node_id: str) -> None:
        if node_id not in self.nodes:
            return
        if champions(self.document) != self._champions:
            self._show_states()
        self.nodes[node_id].show_face(face_of(self.document, node_id, node_id in self._champions))
        self._show_sizes([item for (source, _), item in self.links.items() if source == node_id])

    def _show_sizes(self, links: Collection[LinkItem]) -> None:
        """A node's links all carry the same table. Where one of them runs level, its label speaks for the rest."""
        labeled_once = {item.link[0] for item in links if item.is_level()}
        for item in links:
            summary = current_summary(self.document, item.link[0])
            size = (summary.rows, len(summary.variables)) if summary else None
            item.show_size(size, labeled=item.is_level() or item.link[0] not in labeled_once)
