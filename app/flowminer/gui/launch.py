"""Opening the editor."""

import signal
import subprocess
import sys
import traceback
from pathlib import Path
from types import TracebackType

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from flowminer.core.errors import FlowMinerError, cause_and_remedy
from flowminer.core.files import bundled
from flowminer.engine.catalog import is_stored
from flowminer.engine.workflow_file import read_workflow
from flowminer.gui.window import MainWindow


def open_window(path: Path | None) -> MainWindow:
    if not is_stored():
        # Listing the nodes for the first time imports them all, which this process would then carry for good.
        subprocess.run(
            [sys.executable, "-P", "-c", "from flowminer.engine.catalog import catalog; catalog()"], check=False
        )
    application = QApplication.instance() or QApplication(["flowminer"])
    application.setApplicationName("FlowMiner")
    QApplication.setWindowIcon(QIcon(str(bundled("resources") / "icons" / "flowminer.svg")))
    window = MainWindow()
    if path and path.suffix.lower() == ".toml":
        # Read here, so that an invalid file ends the command as it would any other.
        window.files.show_workflow(read_workflow(path), path)
        window.show()
    else:
        window.show()
        if path:
            window.files.open_any(path)
    return window


def launch(path: Path | None) -> int:
    """Show the window until it is closed, and give the exit status."""
    window = open_window(path)

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if not isinstance(error, FlowMinerError):
            traceback.print_exception(error)
        if isinstance(error, Exception):
            window.notices.show_error(cause_and_remedy(error))

    sys.excepthook = report
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C ends it at once; the next start offers unsaved work.
    return QApplication.exec()
