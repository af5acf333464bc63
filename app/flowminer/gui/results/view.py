"""One node's results: a list of what there is, the chosen item, and whether it is up to date."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFontDatabase, QResizeEvent
from PySide6.QtWidgets import (
    QFrame,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QSplitter,
    QStackedWidget,
    QWidget,
)

from flowminer.core.charts import TreeBox, TreeDiagram
from flowminer.engine.services.views import Origin, Overview, TableSource
from flowminer.gui import theme
from flowminer.gui.document import Document
from flowminer.gui.latest_request import LatestRequest
from flowminer.gui.panel_parts import Banner, Caption, Combo, IconButton, Scroller, clear, column, discard, holding, row
from flowminer.gui.results.actions import ActionBar, RowActionBar
from flowminer.gui.results.answers import FormView
from flowminer.gui.results.chart_page import ChartPage
from flowminer.gui.results.contents import Item, items_of
from flowminer.gui.results.interaction import OVERVIEW, Interaction
from flowminer.gui.results.side_pane import SidePane
from flowminer.gui.results.slider import SliderView
from flowminer.gui.results.table_page import TablePage
from flowminer.gui.results.tree_page import TreePage
from flowminer.gui.wording import tip

_LIST_WIDTH = 176
_ROOM_FOR_LIST = 820
_MOST_MESSAGES = 100
_LIST_STYLE = """
QListWidget { background: palette(window); border-right: 1px solid palette(mid); padding: 3px; outline: 0; }
QListWidget::item { border-radius: 4px; padding-left: 4px; }
QListWidget::item:hover { background: palette(base); }
QListWidget::item:selected { background: palette(highlight); color: palette(text); }
"""


class ResultsView(QWidget):
    def __init__(self, document: Document, node_id: str) -> None:
        super().__init__()
        self.interaction = Interaction(document, node_id, self)
        self._document, self._key = document, ""
        self.overview: Overview | None = None
        self.items: list[Item] = []
        self.item: Item | None = None
        self.page: QWidget | None = None
        self.sliders: list[SliderView] = []
        self._failure = ""
        self._panel: str | None = None
        self._build()
        self._request = LatestRequest(document.link, self, OVERVIEW, self._show_overview, self._fail)
        self.interaction.changed.connect(self._follow)
        self._follow()

    def sizeHint(self) -> QSize:
        return QSize(900, 340)

    def minimumSizeHint(self) -> QSize:
        return QSize(340, 150)

    def show_item(self, name: str, kind: str = "") -> None:
        """By its name in the results; the node's rows are of the kind `data`."""
        found = [place for place, item in enumerate(self.items) if item.name == name and kind in ("", item.kind)]
        self.list.setCurrentRow(found[0])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _build(self) -> None:
        self.list = QListWidget()
        self.list.setFrameShape(QFrame.Shape.NoFrame)
        self.list.setFixedWidth(_LIST_WIDTH)
        self.list.setIconSize(QSize(16, 16))
        self.list.setStyleSheet(_LIST_STYLE)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._choose)
        self.chooser = Combo()
        self.chooser.setMaximumWidth(210)
        self.chooser.setModel(self.list.model())
        self.chooser.activated.connect(self.list.setCurrentRow)
        self.headline = Caption()
        self.warnings = IconButton("mdi6.alert-outline", "", lambda: self.show_item("", "messages"), labeled=True)
        self.warnings.setIcon(theme.icon("mdi6.alert", "#d98312"))
        self.actions_bar, self._tools = ActionBar(self.interaction, 2), row()
        self.row_actions = RowActionBar(self.interaction)
        heading = row(self.chooser, self.headline, self.warnings, self.row_actions, self.actions_bar, self._tools)
        heading.setStretch(0, 2)
        heading.setStretch(1, 1)
        heading.setContentsMargins(6, 2, 4, 2)
        heading.addStrut(self.chooser.sizeHint().height())
        self._pages, self._slider_list = QStackedWidget(), column()
        self._slider_pane = Scroller(holding(column(self._slider_list, margin=8)))
        self.side = SidePane(self.interaction)
        self.side.closed.connect(self._close_side)
        self._splitter = QSplitter(childrenCollapsible=False)
        for part in (holding(column(heading, self._pages, spacing=0)), self._slider_pane, self.side):
            part.setMinimumWidth(150)
            self._splitter.addWidget(part)
        self._splitter.setSizes([5500, 4000, 4500])
        self._body = holding(row(self.list, self._splitter, spacing=1))
        self.run_button = IconButton("mdi6.play", "Run", self.interaction.run, labeled=True)
        self.state, self._blank = Banner(self.run_button), QWidget()
        layout = column(self.state, self._body, self._blank, spacing=0)
        layout.setStretch(1, 1)
        layout.setStretch(2, 1)
        self.setLayout(layout)

    def _arrange(self) -> None:
        """The list gives way to a drop-down where room is short."""
        beside = self.side.isVisibleTo(self) or bool(self.sliders)
        is_roomy = self.width() >= _ROOM_FOR_LIST + 400 * beside
        self.list.setVisible(is_roomy)
        self.chooser.setVisible(not is_roomy)
        self._slider_pane.setVisible(bool(self.sliders) and self.side.isHidden())

    def _follow(self) -> None:
        origin = self.interaction.origin
        if (origin.key if origin else "") != self._key:
            self._key, self._failure = origin.key if origin else "", ""
            if origin:
                self._request.ask(origin=origin)
            else:
                self._request.cancel()
                self.overview = None
        self._body.setVisible(self.overview is not None)
        self._blank.setVisible(self.overview is None)
        self._say_state()

    def _say_state(self) -> None:
        document, node_id = self._document, self.interaction.node_id
        outlook, is_due = document.outlooks.get(node_id), node_id in document.waiting
        problem = (
            document.errors.get(node_id) or " ".join(outlook.problems.values() if outlook else ()) or self._failure
        )
        older = " The results below are from an earlier run." if self.overview else ""
        self.run_button.setVisible(node_id in document.workflow.nodes and not is_due)
        is_running = is_due and self.interaction.is_stale
        self.headline.say("Running…" + older if is_running else self.overview.headline if self.overview else "")
        if node_id not in document.workflow.nodes:
            self.state.say("This node is no longer in the workflow.", "note")
        elif is_running:
            # A banner that came and went with each edit of a tree would make the tree jump.
            self.state.say("" if self.overview else "Running…", "note")
        elif problem:
            self.state.say(problem + older)
        elif self.interaction.origin is None:
            self.state.say("This node has not run yet.", "note")
        elif self.interaction.is_stale:
            self.state.say("Out of date: the settings or the data have changed since these results.", "warning")
        else:
            self.state.say("")

    def _fail(self, reason: str) -> None:
        self._failure, self.overview = reason, None
        self._follow()

    def _show_overview(self, overview: Overview) -> None:
        self.overview, self.items = overview, items_of(overview)
        warnings = [message.text for message in overview.messages if message.level != "note"]
        self.warnings.setText(str(len(warnings)))
        self.warnings.setToolTip(tip("\n\n".join(warnings[:5])))
        self.warnings.setVisible(bool(warnings))
        self.actions_bar.offer([action for action in overview.actions if action.row is None])
        self._show_sliders(overview)
        same = [place for place, item in enumerate(self.items) if self.item and item[:2] == self.item[:2]]
        self.list.blockSignals(True)
        self.list.clear()
        for item in self.items:
            entry = QListWidgetItem(theme.icon(item.icon), item.title, self.list)
            entry.setSizeHint(QSize(0, self.fontMetrics().height() + 9))
            entry.setToolTip(tip(item.title))
        self.list.setCurrentRow(same[0] if same else 0)
        self.list.blockSignals(False)
        self._choose(self.list.currentRow())
        self._follow()

    def _show_sliders(self, overview: Overview) -> None:
        if len(self.sliders) != len(overview.sliders):
            clear(self._slider_list)
            self.sliders = [SliderView(self.interaction, slider) for slider in overview.sliders]
            for view in self.sliders:
                self._slider_list.addWidget(view)
        else:
            for view, slider in zip(self.sliders, overview.sliders, strict=True):
                view.show_slider(slider)

    def _choose(self, place: int) -> None:
        overview, origin = self.overview, self.interaction.origin
        if place < 0 or overview is None or origin is None:
            return
        earlier, self.item = self.item, self.items[place]
        self.chooser.setCurrentIndex(place)
        if not isinstance(self.page, TreePage) or earlier != self.item:
            self._close_side()
        if earlier == self.item and self._renew_page(self.item, overview):
            return
        clear(self._tools)
        self.row_actions.expect(overview)
        if isinstance(self.page, ChartPage):
            self._panel = self.page.panel
        if self.page:
            discard(self.page)
        self.page = self._make_page(self.item, overview, origin)
        self._pages.setCurrentIndex(self._pages.addWidget(self.page))
        if isinstance(self.page, ChartPage | TreePage | TablePage):
            self._tools.addWidget(self.page.tools)

    def _renew_page(self, item: Item, overview: Overview) -> bool:
        """After a run, a page that can do so keeps its zoom, its hidden series or what was typed in it."""
        page = self.page
        if isinstance(page, TreePage | ChartPage):
            page.show_chart(overview.charts[item.name])
        elif isinstance(page, FormView) and page.form in overview.forms:
            if page.answer.answer:
                page.submit()
        else:
            return False
        return True

    def _make_page(self, item: Item, overview: Overview, origin: Origin) -> QWidget:
        document = self._document
        match item.kind:
            case "table":
                table = TablePage(document, overview.tables[item.name])
                self.row_actions.watch(table)
                return table
            case "data":
                return TablePage(document, TableSource(origin))
            case "form":
                form = next(form for form in overview.forms if form.title == item.name)
                return FormView(self.interaction, form, inline=False)
            case "text":
                text = QPlainTextEdit(overview.texts[item.name], readOnly=True)
                text.setFrameShape(QFrame.Shape.NoFrame)
                text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
                text.document().setDocumentMargin(10)
                return text
            case "messages":
                banners = [
                    Banner(text=message.text, tone=message.level) for message in overview.messages[:_MOST_MESSAGES]
                ]
                return Scroller(holding(column(*banners, None, margin=8)))
        chart, name = overview.charts[item.name], f"{origin.node}_{item.name}"
        if isinstance(chart, TreeDiagram):
            tree = TreePage(document, name, chart)
            tree.view.selected.connect(self._show_box)
            return tree
        page = ChartPage(document, name, chart, self._panel)
        page.rows_wanted.connect(self.side.open)
        page.rows_wanted.connect(self._arrange)
        return page

    def _show_box(self, box: TreeBox | None) -> None:
        if box:
            self.side.open(box.branch or "All rows", box.selection, query=box.query)
        else:
            self.side.hide()
        self._arrange()

    def _close_side(self) -> None:
        if isinstance(self.page, TreePage):
            self.page.view.select(None)
        self._show_box(None)
