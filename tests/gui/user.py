"""Driving the whole window as a user does: with the mouse and the keys."""

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QListView, QMessageBox

from flowminer.engine.catalog import node_spec
from flowminer.gui.canvas.items import CARD, INPUT, OUTPUT
from flowminer.gui.window import MainWindow
from tests.gui.panel_support import buttons, click, wait_for

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class User:
    """Points are in the canvas's pixels. A node's id stands for the middle of its card."""

    def __init__(self):
        self.window = MainWindow()
        self.document, self.editor = self.window.document, self.window.editor
        self.canvas, self.diagram = self.editor.canvas, self.editor.canvas.diagram
        self.surface = self.canvas.viewport()
        self.window.resize(1366, 740)
        self.window.show()
        self._questions_seen = []
        self._watchdog = QTimer(self.window, interval=2000)
        self._watchdog.timeout.connect(self._end_unanswered_question)
        self._watchdog.start()
        self.come_back()

    @property
    def nodes(self):
        return self.document.workflow.nodes

    @property
    def links(self):
        return {(source, node_id) for node_id, entry in self.nodes.items() for source in entry.inputs}

    def come_back(self):
        """With no window manager, nothing else returns the focus after a dialog."""
        QApplication.processEvents()
        if QApplication.focusWindow() is not self.window.windowHandle():
            self.window.activateWindow()
            wait_for(lambda: QApplication.focusWindow() is self.window.windowHandle())

    def leave(self):
        self.document.undo_stack.setClean()
        self.window.close()
        self.window.deleteLater()

    def open(self, workflow):
        self.window.files.show_workflow(workflow)
        self.come_back()

    def settle(self):
        wait_for(lambda: self.document.settled)

    def run(self):
        self.keys("F5")
        assert self.document.running
        self.settle()

    def face(self, node_id):
        return self.diagram.nodes[node_id].face

    def notice(self, topic):
        wait_for(lambda: topic in self.window.notices.banners)
        return self.window.notices.banners[topic]

    def point(self, where, offset=None):
        if isinstance(where, QPoint):
            return where
        if isinstance(where, tuple):
            return self.canvas.mapFromScene(self.diagram.links[where].label.scenePos())
        return self.canvas.mapFromScene(self.diagram.nodes[where].pos() + (offset or CARD.center()))

    def output(self, node_id):
        return self.point(node_id, OUTPUT)

    def input(self, node_id):
        return self.point(node_id, INPUT)

    def click(self, where, modifier=PLAIN):
        QTest.mouseClick(self.surface, LEFT, modifier, self.point(where))

    def double_click(self, where):
        QTest.mouseDClick(self.surface, LEFT, PLAIN, self.point(where))

    def hold(self, start, end):
        start, end = self.point(start), self.point(end)
        QTest.mousePress(self.surface, LEFT, PLAIN, start)
        QTest.mouseMove(self.surface, (start + end) / 2)
        QTest.mouseMove(self.surface, end)
        return end

    def release(self, point):
        QTest.mouseRelease(self.surface, LEFT, PLAIN, point)

    def drag(self, start, end):
        self.release(self.hold(start, end))

    def link(self, source, target):
        self.drag(self.output(source), target)

    def drag_from_palette(self, node_type, where):
        palette = self.editor.node_palette
        click(palette.tabs[node_spec(node_type).tab])
        item = palette.list.item([choice.key for choice in palette.list.choices].index(node_type))
        palette.list.scrollToItem(item)
        source = palette.list.viewport()
        start = palette.list.visualItemRect(item).center()
        end = source.mapFromGlobal(self.surface.mapToGlobal(self.point(where)))
        QTest.mousePress(source, LEFT, PLAIN, start)
        QTest.mouseMove(source, (start + end) / 2)
        QTest.mouseMove(source, end)
        QTest.mouseRelease(source, LEFT, PLAIN, end)

    def keys(self, *sequences):
        for sequence in sequences:
            combination = QKeySequence(sequence)[0]
            QTest.keyClick(self._focused(), combination.key(), combination.keyboardModifiers())
            QApplication.processEvents()

    def type(self, text, confirm=True):
        QTest.keyClicks(self._focused(), text)
        if confirm:
            self.keys("Return")
            self.come_back()

    def menu(self, command):
        self.window.menus.actions[command].trigger()
        self.come_back()

    def drop_file(self, path, where=None):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path)])
        point = self.surface.mapTo(self.window, self.point(where)) if where else QPoint(600, 300)
        actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
        handle, drop = self.window.windowHandle(), QDropEvent(QPointF(point), actions, data, LEFT, PLAIN)
        QApplication.sendEvent(handle, QDragEnterEvent(QPointF(point), actions, data, LEFT, PLAIN))
        QApplication.sendEvent(handle, drop)
        assert drop.isAccepted()
        assert drop.dropAction() == Qt.DropAction.CopyAction
        QApplication.processEvents()

    def will_answer(self, *answers):
        """The next blocking dialogs, in turn: a path for a file dialog, or a button's text. Gives what they asked."""
        waiting, questions, timer = list(answers), [], QTimer(self.window, interval=5)

        def answer():
            dialog = QApplication.activeModalWidget()
            if isinstance(dialog, QFileDialog):
                field = dialog.findChild(QLineEdit, "fileNameEdit")
                dialog.findChild(QListView, "listView").clearSelection()
                field.setText(str(waiting.pop(0)))
                dialog.accept()
            elif dialog and waiting[0] in buttons(dialog):
                questions.append(dialog.text() if isinstance(dialog, QMessageBox) else dialog.windowTitle())
                click(buttons(dialog)[waiting.pop(0)])
            if not waiting:
                timer.stop()

        timer.timeout.connect(answer)
        timer.start()
        return questions

    def _end_unanswered_question(self):
        """A question that nobody answers should fail the test rather than hang it."""
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, QMessageBox | QFileDialog):
            if any(dialog is seen for seen in self._questions_seen):
                dialog.done(0)
                raise AssertionError(f"Nobody answered '{dialog.windowTitle()}'.")
            self._questions_seen.append(dialog)

    def _focused(self):
        top = QApplication.activePopupWidget() or QApplication.activeModalWidget() or self.window
        return top.focusWidget() or top
