"""A plot or a heatmap, with its switch for the partition and its export."""

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from flowminer.core.charts import Chart
from flowminer.export.chart_views import Picture, narrowed, panels_of
from flowminer.export.style import Style
from flowminer.gui import theme
from flowminer.gui.document import Document
from flowminer.gui.latest_request import LatestRequest
from flowminer.gui.panel_parts import Banner, Combo, IconButton, Scroller, column, holding, row
from flowminer.gui.results.chart_canvas import ChartCanvas
from flowminer.gui.results.export import SERVICES, ExportDialog
from flowminer.gui.results.readout import Spot

_PARTITIONS = {"train", "validate", "test"}


class ChartPage(QWidget):
    """Whoever shows the page places its `tools`."""

    rows_wanted = Signal(str, object, object)
    """What they are, their `Selection`, and their ids if those are known."""

    def __init__(self, document: Document, name: str, chart: Chart, panel: str | None = None) -> None:
        super().__init__()
        self._document, self._name, self._chart = document, name, chart
        self.hidden: set[str] = set()
        self.canvas, self.problem, self.switch = ChartCanvas(), Banner(), Combo()
        self.canvas.clicked.connect(self._clicked)
        self.switch.setAccessibleName("Partition")
        self.switch.setFixedWidth(130)
        self.switch.activated.connect(self._switched)
        self.panel = panel
        """The one last chosen, which this chart may not have; None for all."""
        self.export_button = IconButton("mdi6.export-variant", "Export…", self._export, labeled=True)
        self.tools = holding(row(self.switch, self.export_button, spacing=4))
        self._scroller = Scroller(self.canvas)
        self.setLayout(column(self.problem, self._scroller, spacing=0))
        self._asked: dict[str, object] = {}
        self._drawn = chart
        self._request = LatestRequest(document.link, self, f"{SERVICES}:picture", self._show_picture, self.problem.say)
        # Showing a page resizes it several times over.
        self._soon = QTimer(self, singleShot=True, interval=15)
        self._soon.timeout.connect(self._draw)
        self.show_chart(chart)

    @property
    def is_drawn(self) -> bool:
        return self.canvas.picture is not None and not self._request.busy and not self._soon.isActive()

    def show_chart(self, chart: Chart) -> None:
        """The partition and the hidden series stay as they were chosen."""
        self._chart, panels = chart, panels_of(chart)
        self.switch.clear()
        self.switch.addItem("All partitions" if _PARTITIONS.issuperset(panels) else "All panels")
        for panel in panels:
            self.switch.addItem(panel, panel)
        self.switch.setCurrentIndex(panels.index(self.panel) + 1 if self.panel in panels else 0)
        self.switch.setVisible(len(panels) > 1)
        self._soon.start()

    def showEvent(self, event: QShowEvent) -> None:
        self._soon.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._soon.start()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.DevicePixelRatioChange) and self.isVisible():
            self._soon.start()
        return super().event(event)

    def _switched(self) -> None:
        self.panel = self.switch.currentData()
        self._draw()

    def _shown_chart(self) -> Chart:
        return narrowed(self._chart, self.switch.currentData(), self.hidden)

    def _draw(self) -> None:
        asked: dict[str, object] = {
            "chart": self._shown_chart(),
            "style": Style(self._document.workflow.models(), theme.is_dark()),
            # Room for a scroll bar is always left, or its coming and going would ask for a new picture.
            "room": (self.width() - self._scroller.verticalScrollBar().sizeHint().width(), self.height()),
            "pixel_ratio": self.devicePixelRatioF(),
            "hidden": set(self.hidden),
        }
        if self.isVisible() and asked != self._asked:
            self._asked, self._drawn = asked, self._shown_chart()
            self._request.ask(**asked)

    def _show_picture(self, picture: Picture) -> None:
        self.problem.say("")
        self.canvas.show_picture(self._drawn, picture)

    def _clicked(self, spot: Spot) -> None:
        if spot.legend is not None:
            self.hidden ^= {spot.legend}
            self._draw()
        elif spot.row_id is not None:
            self.rows_wanted.emit(f"Row {spot.row_id + 1:,}", spot.selection, (spot.row_id,))
        elif spot.selection:
            self.rows_wanted.emit(", ".join(spot.lines[:-1]), spot.selection, ())

    def _export(self) -> None:
        ExportDialog(self._document, self._name, self._shown_chart(), self).open()
