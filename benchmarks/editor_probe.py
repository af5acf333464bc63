"""Drives one real window and prints what it measured as JSON: python -m benchmarks.editor_probe SCENARIO [FILE]

It imports nothing that `flowminer` itself would not, until the window is up.
"""

import json
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtWidgets import QApplication

from flowminer.gui.window import MainWindow

Figures = dict[str, Any]
LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def wait_for(condition: Callable[[], object], patience: float = 600) -> None:
    deadline = time.monotonic() + patience
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        pause(2)


def pause(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def resident_mebibytes() -> float:
    """This process and its worker together."""
    import psutil

    return sum(each.memory_info().rss for each in (psutil.Process(), *psutil.Process().children())) / 2**20


def launch(window: MainWindow) -> Figures:
    window.repaint()
    usable_at = time.time()
    wait_for(lambda: window.document.settled)
    return {"usable_at": usable_at, "mebibytes": resident_mebibytes()}


def ifj(window: MainWindow) -> Figures:
    """From the click on the start screen, with Run pressed at once, until both charts are drawn."""

    def is_drawn(node_id: str) -> bool:
        dock = window.editor.results.docks.get(node_id)
        page = dock and dock.widget().page  # type: ignore[union-attr]
        return bool(page) and (not hasattr(page, "canvas") or page.canvas.picture is not None)  # type: ignore[union-attr]

    started = time.perf_counter()
    window.start.examples[0].click()
    window.menus.actions["Run"].trigger()
    wait_for(lambda: is_drawn("task1") and is_drawn("task2"), 60)
    return {"seconds": time.perf_counter() - started}


def stall(window: MainWindow) -> Figures:
    """The longest gap between the ticks of a 5 ms timer, from Run until the results are up."""
    ticks, timer = [time.perf_counter()], QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    window.menus.actions["Run"].trigger()
    wait_for(lambda: window.document.settled)
    pause(1500)
    assert not window.document.errors, window.document.errors
    return {"milliseconds": 1000 * max(after - before for before, after in pairwise(ticks))}


def stop(window: MainWindow) -> Figures:
    """Stop each node in turn, timing until the worker is gone."""
    import psutil

    document, slowest = window.document, 0.0
    for node_id in document.workflow.nodes:
        document.run([node_id])
        wait_for(lambda: node_id in document.progress or not document.running)  # noqa: B023 - used within the turn
        pause(50)
        workers, started = psutil.Process().children(), time.perf_counter()
        if document.running:
            window.menus.actions["Stop"].trigger()
            wait_for(lambda: not document.running and not any(worker.is_running() for worker in workers))  # noqa: B023
            slowest = max(slowest, time.perf_counter() - started)
        document.run([node_id])
        wait_for(lambda: document.settled)
    return {"seconds": slowest}


def drag(window: MainWindow) -> Figures:
    """Frames a second with the whole diagram in view: dragging one node, dragging all, and panning."""
    from PySide6.QtTest import QTest

    canvas, surface = window.editor.canvas, window.editor.canvas.viewport()
    wait_for(lambda: window.document.settled)

    def frames_a_second(button: Qt.MouseButton) -> float:
        items = list(canvas.diagram.nodes.values())
        at = canvas.mapFromScene(items[len(items) // 2].sceneBoundingRect().center())
        QTest.mousePress(surface, button, PLAIN, at)
        pause(100)
        steps, started = (
            [QPoint(12 + abs(step % 60 - 30), abs(step % 40 - 20)) for step in range(120)],
            time.perf_counter(),
        )
        for step in steps:
            QTest.mouseMove(surface, at + step)
            for _ in range(2):  # The scene gathers what is dirty, and then the view paints it.
                QApplication.processEvents()
        rate = len(steps) / (time.perf_counter() - started)
        QTest.mouseRelease(surface, button, PLAIN, at)
        return rate

    figures = {"one": frames_a_second(LEFT), "pan": frames_a_second(Qt.MouseButton.MiddleButton)}
    canvas.select_all()
    return figures | {"all": frames_a_second(LEFT)}


def main(scenario: str, *flow: str) -> None:
    """The real command runs, with the scenario in place of its wait for the user."""
    from flowminer.cli import main as flowminer

    def play() -> int:
        (window,) = [widget for widget in QApplication.topLevelWidgets() if isinstance(widget, MainWindow)]
        wait_for(window.windowHandle().isExposed, 30)
        figures = {each.__name__: each for each in (launch, ifj, stall, stop, drag)}[scenario](window)
        print(json.dumps(figures))
        window.document.undo_stack.setClean()
        window.close()
        return 0

    QApplication.exec = play  # type: ignore[method-assign]
    flowminer(list(flow))


if __name__ == "__main__":
    main(*sys.argv[1:])
