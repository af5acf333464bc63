"""A setting to drag, with the node's answer for each position."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSlider, QWidget

from flowminer.core.results import Slider
from flowminer.gui.panel_parts import column, label, row
from flowminer.gui.results.answers import AnswerView
from flowminer.gui.results.interaction import Interaction
from flowminer.gui.wording import cell_text

_STEPS = 1000


class SliderView(QWidget):
    """Each position is answered at once; the setting changes when the handle is let go."""

    def __init__(self, interaction: Interaction, slider: Slider) -> None:
        super().__init__()
        self._interaction, self._slider = interaction, slider
        self.handle = QSlider(Qt.Orientation.Horizontal)
        self.handle.setRange(0, _STEPS)
        self.handle.setSingleStep(_STEPS // 100)
        self.handle.setPageStep(_STEPS // 10)
        self.handle.setAccessibleName(slider.label)
        self._reading = label(bold=True, wrap=False)
        self._reading.setMinimumWidth(self.fontMetrics().horizontalAdvance("0.0000"))
        self.answer = AnswerView(interaction)
        self.setLayout(column(row(label(slider.label, wrap=False), self.handle, self._reading), self.answer))
        self._ask = interaction.asker(self, self.answer.show_answer, self.answer.show_failure, every_answer=True)
        # Keys and clicks move the handle in steps, with no letting go.
        self._rest = QTimer(self, singleShot=True, interval=400)
        self._rest.timeout.connect(self._settle)
        self._value = slider.value
        self.handle.valueChanged.connect(self._moved)
        self.handle.sliderReleased.connect(self._settle)
        self.show_slider(slider)

    def show_slider(self, slider: Slider) -> None:
        self._slider = slider
        if not (self.handle.isSliderDown() or self._rest.isActive()):
            self.handle.blockSignals(True)
            self.handle.setValue(round(_STEPS * (slider.value - slider.low) / (slider.high - slider.low or 1)))
            self.handle.blockSignals(False)
            self._show_value(slider.value)

    def _moved(self, step: int) -> None:
        slider = self._slider
        self._show_value(float(f"{slider.low + (slider.high - slider.low) * step / _STEPS:.6g}"))
        if not self.handle.isSliderDown():
            self._rest.start()

    def _show_value(self, value: float) -> None:
        self._value = value
        self._reading.setText(cell_text(value))
        self._ask({"value": value})

    def _settle(self) -> None:
        slider, node_id = self._slider, self._interaction.node_id
        is_moved = self._value != slider.value or self._interaction.is_stale
        if is_moved and not self.handle.isSliderDown() and node_id in self._interaction.document.workflow.nodes:
            patch = {node_id: {**slider.patch, slider.setting: self._value}}
            self._interaction.change(f"Set {slider.label.lower()}", patch)
