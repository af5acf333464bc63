"""Sentences across the top of the window. Unlike a dialog, they interrupt nothing."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QSizePolicy, QWidget

from flowminer.gui.panel_parts import Banner, IconButton, Tone, button, column, discard


class Notices(QWidget):
    """At most one for each topic."""

    def __init__(self) -> None:
        super().__init__()
        self.banners: dict[str, Banner] = {}
        self._column = column(spacing=1)
        self.setLayout(self._column)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

    def say(self, topic: str, text: str, tone: Tone, offers: Mapping[str, Callable[[], object]] | None = None) -> None:
        self.dismiss(topic)
        buttons = [button(name, taken) for name, taken in (offers or {}).items()]
        close = IconButton("mdi6.close", "Dismiss", lambda: self.dismiss(topic))
        self.banners[topic] = Banner(*buttons, close, text=text, tone=tone)
        self._column.addWidget(self.banners[topic])

    def show_error(self, text: str) -> None:
        self.say("error", text, "error")

    def dismiss(self, *topics: str) -> None:
        for topic in topics:
            if banner := self.banners.pop(topic, None):
                discard(banner)
