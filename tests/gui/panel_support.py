"""Driving the property panel and the results window as a user does."""

from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QDialog, QFileDialog

from flowminer.gui.document import Document

_PATIENCE_TICKS = 6_000


def lasting_document():
    """For a module's fixture, so that its tests share one worker."""
    document = Document()
    yield document
    document.close()


def wait_for(condition):
    for _ in range(_PATIENCE_TICKS):
        loop = QEventLoop()
        QTimer.singleShot(5, loop.quit)
        loop.exec()
        if condition():
            return
    raise AssertionError("It never happened.")


def load(document, workflow, run=False):
    document.load(workflow)
    wait_for(lambda: document.settled)
    if run:
        document.run()
        wait_for(lambda: document.settled)
        assert not document.errors


def shown(qtbot, widget, width, height):
    qtbot.addWidget(widget)
    widget.resize(width, height)
    widget.show()
    qtbot.waitExposed(widget)
    return widget


def click(widget, point=None, modifier=Qt.KeyboardModifier.NoModifier):
    assert widget.isVisible()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, modifier, widget.rect().center() if point is None else point)


def click_cell(view, row, column=0, modifier=Qt.KeyboardModifier.NoModifier):
    index = view.model().index(row, column)
    view.scrollTo(index)
    click(view.viewport(), view.visualRect(index).center(), modifier)


def click_heading(table, column):
    header = table.horizontalHeader()
    click(header.viewport(), QPoint(header.sectionViewportPosition(column) + header.sectionSize(column) // 2, 8))


def buttons(parent):
    return {button.text(): button for button in parent.findChildren(QAbstractButton) if button.isVisible()}


def press(parent, text):
    wait_for(lambda: text in buttons(parent) and buttons(parent)[text].isEnabled())
    click(buttons(parent)[text])


def type_into(line, text, confirm=True):
    line.setFocus()
    QTest.keyClick(line, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
    QTest.keyClick(line, Qt.Key.Key_Delete)
    QTest.keyClicks(line, text)
    if confirm:
        QTest.keyClick(line, Qt.Key.Key_Return)


def pick(combo, text):
    """With the arrow keys, inside the open list."""
    wanted = combo.findText(text, Qt.MatchFlag.MatchExactly)
    assert wanted >= 0, [combo.itemText(index) for index in range(combo.count())]
    combo.showPopup()
    for key in [Qt.Key.Key_Home, *[Qt.Key.Key_Down] * wanted, Qt.Key.Key_Return]:
        QTest.keyClick(combo.view(), key)


def dialog_of(parent):
    (dialog,) = [dialog for dialog in parent.findChildren(QDialog) if dialog.isVisible()]
    return dialog


def answer_file_dialogs(monkeypatch, path):
    for name in ("getOpenFileName", "getSaveFileName"):
        monkeypatch.setattr(QFileDialog, name, lambda *arguments: (str(path), ""))


def column_of(model, name):
    """The texts shown under a heading."""
    headings = [model.headerData(place, Qt.Orientation.Horizontal) for place in range(model.columnCount())]
    return [model.index(row, headings.index(name)).data() for row in range(model.rowCount())]
