"""Showing a run's progress in a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from flowminer.engine.states import Status, Update


@contextmanager
def run_progress() -> Iterator[Callable[[Update], None]]:
    """A listener that prints a line for each finished node and, in a terminal, a bar for the running one."""
    if not sys.stdout.isatty():
        yield lambda update: _report(update, click.echo)
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    with Progress(
        TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn(), transient=True
    ) as bar:
        task = bar.add_task("", total=1)

        def show(update: Update) -> None:
            bar.update(task, description=update.node, completed=min(update.progress or 0, 0.99))
            _report(update, lambda line: bar.console.out(line, highlight=False))

        yield show


def _report(update: Update, say: Callable[[str], None]) -> None:
    if update.status == Status.RUNNING:
        return
    say(f"{update.status:<8}{update.node:<24} {update.summary.headline if update.summary else ''}".rstrip())
    for message in update.summary.messages if update.summary else []:
        if message.level == "warning":
            say(f"        Warning: {message.text}")
