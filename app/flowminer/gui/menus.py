"""Every command, with its name, key and icon, and the menus and the toolbar that offer them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence, QPalette
from PySide6.QtWidgets import QMenu, QToolBar, QToolButton

from flowminer.core.errors import FlowMinerError
from flowminer.gui import preferences
from flowminer.gui.help import show_about, show_keys
from flowminer.gui.theme import THEMES, icon
from flowminer.gui.wording import button_text

if TYPE_CHECKING:
    from flowminer.gui.window import MainWindow

Condition = Callable[[], object]

_TOOLBAR = (
    *("Back to Start", "Open", "Save", "", "Undo", "Redo", "", "Run", "Stop", ""),
    *("Add Node", "Add Note", "Tidy Layout", "Zoom to Fit", ""),
)
_LABELED = ("Run", "Stop", "Add Node")
_NODE_MENU = (
    *("Results", "Run Selected", "Settings", "", "Add Node", "Link To", "Remove Link", "", "Rename", "Duplicate"),
    *("Cut", "Copy", "Delete"),
)
_CANVAS_MENU = ("Add Node", "Add Note", "Paste", "Delete", "", "Select All", "Tidy Layout", "Zoom to Fit")


class Menus:
    """`actions` holds each command under its plain name."""

    def __init__(self, window: MainWindow) -> None:
        self.actions: dict[str, QAction] = {}
        self._window, self._document, self._canvas = window, window.document, window.editor.canvas
        self._conditions: list[tuple[QAction, Condition]] = []
        self._export_menu = QMenu("&Export", window)
        self._export_menu.setIcon(icon("mdi6.export-variant"))
        bar = window.menuBar()
        self._file(bar.addMenu("&File"))
        self._edit(bar.addMenu("&Edit"))
        self._flow(bar.addMenu("F&low"))
        self._view(bar.addMenu("&View"))
        self._help(bar.addMenu("&Help"))
        self._bar = window.addToolBar("Tools")
        self._toolbar(self._bar)
        window.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._letters = _LettersStayInMenus(window)
        for menu in window.findChildren(QMenu):
            menu.installEventFilter(self._letters)
        document = self._document
        for signal in (document.run_started, document.run_finished, document.loaded, self._canvas.diagram.chosen):
            signal.connect(self.update)
        document.undo_stack.indexChanged.connect(self.update)
        self._canvas.menu_wanted.connect(self._pop_up)

    def update(self) -> None:
        for action, condition in self._conditions:
            action.setEnabled(self._window.is_editing() and bool(condition()))
        self._bar.setVisible(self._window.is_editing())
        stack = self._document.undo_stack
        self.actions["Undo"].setText(f"&Undo {button_text(stack.undoText())}".strip())
        self.actions["Redo"].setText(f"&Redo {button_text(stack.redoText())}".strip())

    def _add(
        self,
        menu: QMenu,
        text: str,
        command: Callable[[], object],
        keys: str = "",
        glyph: str = "",
        when: Condition | None = None,
        on_canvas: bool = False,
    ) -> QAction:
        """With `when`, it needs an open workflow. With `on_canvas`, its keys work only while that has the focus."""
        name = ("Export " if menu is self._export_menu else "") + text.replace("&", "").rstrip("…")
        action = self.actions[name] = menu.addAction(text)
        action.triggered.connect(lambda: self._carry_out(command))
        action.setShortcuts([QKeySequence(key) for key in keys.split()])
        action.setIconText(name)
        action.setToolTip(
            f"{name} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})" if keys else name
        )
        if glyph:
            action.setIcon(icon(f"mdi6.{glyph}"))
        if when:
            self._conditions.append((action, when))
        if on_canvas:
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            self._canvas.addAction(action)
        return action

    def _carry_out(self, command: Callable[[], object]) -> None:
        try:
            command()
        except FlowMinerError as error:
            self._window.statusBar().showMessage(str(error), 8000)

    def _has_nodes(self) -> bool:
        return bool(self._document.workflow.nodes)

    def _file(self, menu: QMenu) -> None:
        window, files, exports, add = self._window, self._window.files, self._window.exports, partial(self._add, menu)
        add("&New", files.new, "Ctrl+N", "file-outline")
        add("New from &Data…", files.new_from_data, "Ctrl+Shift+N", "table-arrow-right")
        add("New &Window", window.open_another)
        add("&Open…", files.open, "Ctrl+O", "folder-open-outline")
        recent = menu.addMenu("Open &Recent")
        recent.aboutToShow.connect(lambda: self._list_recent(recent))
        add("&Import Enterprise Miner Diagram…", files.import_diagram, "Ctrl+I", "import")
        menu.addSeparator()
        add("&Save", files.save, "Ctrl+S", "content-save-outline", _always)
        add("Save &As…", files.save_as, "Ctrl+Shift+S", when=_always)
        menu.addMenu(self._export_menu)
        export = partial(self._add, self._export_menu, when=self._has_nodes)
        export("All &Charts…", exports.charts, "Ctrl+E", "chart-line")
        export("&Report…", exports.report, "Ctrl+Shift+E", "file-document-outline")
        export("&Diagram…", exports.diagram, "", "image-outline")
        self._export_menu.addSeparator()
        export("&Model…", partial(exports.model, "model"), "", "package-variant-closed")
        export("&Python Code…", partial(exports.model, "python"), "", "language-python")
        export("&SQL Query…", partial(exports.model, "sql"), "", "database-outline")
        menu.addSeparator()
        add("Back &to Start", files.close, "Ctrl+W", "home-outline", _always)
        add("&Quit", window.close, "Ctrl+Q")

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in preferences.recent_files():
            menu.addAction(button_text(str(path))).triggered.connect(
                lambda *_, path=path: self._window.files.open_any(path)
            )
        if menu.isEmpty():
            menu.addAction("None yet").setEnabled(False)

    def _edit(self, menu: QMenu) -> None:
        canvas, edits, diagram, stack = (
            self._canvas,
            self._canvas.edits,
            self._canvas.diagram,
            self._document.undo_stack,
        )
        self._add(menu, "&Undo", stack.undo, "Ctrl+Z", "undo", stack.canUndo)
        self._add(menu, "&Redo", stack.redo, "Ctrl+Shift+Z Ctrl+Y", "redo", stack.canRedo)
        menu.addSeparator()
        add = partial(self._add, menu, when=diagram.selectedItems, on_canvas=True)
        add("Cu&t", edits.cut, "Ctrl+X", "content-cut")
        add("&Copy", edits.copy, "Ctrl+C", "content-copy")
        add("&Paste", canvas.paste, "Ctrl+V", "content-paste", when=_always)
        add("Dup&licate", canvas.duplicate, "Ctrl+D", "content-duplicate")
        add(
            "&Delete",
            edits.delete,
            "Del Backspace",
            "trash-can-outline",
            when=lambda: diagram.selected_link or diagram.selectedItems(),
        )
        add("Re&name", canvas.prompts.rename, "F2", "rename-box", when=lambda: len(diagram.selectedItems()) == 1)
        add("Select &All", canvas.select_all, "Ctrl+A", when=_always)

    def _flow(self, menu: QMenu) -> None:
        canvas, diagram, document, editor = self._canvas, self._canvas.diagram, self._document, self._window.editor
        add, one = partial(self._add, menu), diagram.only_selected_node
        add("&Run", editor.run, "Ctrl+R F5", "play", lambda: self._has_nodes() and not document.running)
        add(
            "Run S&elected",
            lambda: editor.run(*diagram.selected_nodes()),
            "Ctrl+Return",
            "play-outline",
            lambda: diagram.selected_nodes() and not document.running,
        )
        add("&Stop", document.stop, "Ctrl+. Shift+F5", "stop", lambda: document.running)
        add("Res&ults", lambda: editor.activate(str(one())), "Return Enter", "chart-box-outline", one, on_canvas=True)
        add("Settin&gs", lambda: editor.focus_on(editor.properties_dock), "Alt+Return", "tune-variant", one)
        menu.addSeparator()
        add = partial(add, on_canvas=True)
        add("&Add Node…", lambda: canvas.prompts.add_node(*canvas.next_place()), "Space", "plus-box-outline", _always)
        add("&Link To…", canvas.prompts.link, "L", "link-variant", one)
        add("Re&move Link…", canvas.prompts.unlink, "Shift+L", "link-variant-off", one)
        add("Add &Note", canvas.prompts.add_note, "N", "note-plus-outline", _always)
        add("&Tidy Layout", canvas.tidy, "T", "auto-fix", self._has_nodes)

    def _view(self, menu: QMenu) -> None:
        canvas, editor, add = self._canvas, self._window.editor, partial(self._add, menu, when=_always)
        add("Zoom &In", lambda: canvas.zoom_by(1.25), "Ctrl++ Ctrl+=", "magnify-plus-outline")
        add("Zoom &Out", lambda: canvas.zoom_by(0.8), "Ctrl+-", "magnify-minus-outline")
        add("Zoom to &Fit", canvas.zoom_to_fit, "Ctrl+0", "fit-to-screen-outline")
        menu.addSeparator()
        add("&Search the Palette", lambda: editor.focus_on(editor.palette_dock), "Ctrl+K", "magnify")
        add("&Next Pane", editor.focus_next_pane, "F6")
        menu.addActions([editor.palette_dock.toggleViewAction(), editor.properties_dock.toggleViewAction()])
        add("&Close All Results", editor.results.close_all, "Ctrl+Shift+W")
        menu.addSeparator()
        themes = menu.addMenu(icon("mdi6.theme-light-dark"), "&Theme")
        group = QActionGroup(themes)
        for theme in THEMES:
            action = group.addAction(self._add(themes, f"&{theme.title()}", partial(self._window.choose_theme, theme)))
            action.setCheckable(True)
            action.setChecked(theme == preferences.theme())

    def _help(self, menu: QMenu) -> None:
        self._add(menu, "&Keys and Gestures", lambda: show_keys(self._window, self.actions), "F1", "keyboard-outline")
        self._add(menu, "&About FlowMiner", lambda: show_about(self._window))

    def _toolbar(self, bar: QToolBar) -> None:
        bar.setMovable(False)
        bar.setIconSize(QSize(20, 20))
        self._fill(bar, _TOOLBAR)
        for name in _LABELED:
            tool = bar.widgetForAction(self.actions[name])
            assert isinstance(tool, QToolButton)
            tool.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            tool.setObjectName(name.lower())
        self.actions["Run"].setIcon(icon("mdi6.play", QPalette.ColorRole.Base))
        self.actions["Run"].setIconVisibleInMenu(False)
        export = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        export.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        export.setStyleSheet("::menu-indicator { image: none; }")
        export.setText("Export")
        export.setIcon(self._export_menu.icon())
        export.setMenu(self._export_menu)
        # The open menu takes the event that would tell the button that the pointer has left.
        self._export_menu.aboutToHide.connect(lambda: export.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False))
        bar.addWidget(export)

    def _pop_up(self, point: QPoint) -> None:
        menu, diagram = QMenu(self._canvas), self._canvas.diagram
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.installEventFilter(self._letters)
        names = _NODE_MENU if diagram.selectedItems() else _CANVAS_MENU
        self._fill(menu, tuple(name for name in names if not name or self.actions[name].isEnabled()))
        menu.addSeparator()
        menu.addMenu(self._export_menu.icon(), "Export").addActions(self._export_menu.actions())
        menu.popup(point)

    def _fill(self, holder: QMenu | QToolBar, names: tuple[str, ...]) -> None:
        for name in names:
            if name:
                holder.addAction(self.actions[name])
            else:
                holder.addSeparator()


class _LettersStayInMenus(QObject):
    """The canvas keeps the focus while a menu is open, so its T would beat the menu's underlined T."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
        return False


def _always() -> bool:
    return True
