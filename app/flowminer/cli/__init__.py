"""The `flowminer` command. Each command's module is imported only when it is called."""

import gc
import importlib
import os
import pkgutil
import sys

import click

from flowminer.cli import commands
from flowminer.core.errors import FlowMinerError, WorkflowError, cause_and_remedy

_DEFAULT_COMMAND = "edit"


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        # A trailing underscore lets a module stand for a Python keyword, such as import.
        return sorted(module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in pkgutil.iter_modules(commands.__path__):
            if module.name.rstrip("_") == cmd_name:
                return importlib.import_module(f"{commands.__name__}.{module.name}").command
        return None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        opens_editor = not args or not (args[0].startswith("-") or args[0] in self.list_commands(ctx))
        return super().parse_args(ctx, [_DEFAULT_COMMAND, *args] if opens_editor else args)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="flowminer")
def cli() -> None:
    """Visual data mining. With no command, `flowminer [FLOW]` opens the editor."""


def program() -> None:
    """`main`, as a process of its own."""
    # Nodes spread their own work over the cores; the worker process inherits this too.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Sweeping the libraries' objects again and again, and once more at exit, costs a sixth of a short run.
    gc.set_threshold(100_000)
    try:
        main()
    finally:
        gc.freeze()


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 when done, 1 when a node or its data failed, and 2 for a wrong call or an invalid workflow."""
    try:
        cli(arguments, prog_name="flowminer")
    except (FlowMinerError, OSError, MemoryError) as error:
        click.echo(cause_and_remedy(error), err=True)
        sys.exit(2 if isinstance(error, WorkflowError) else 1)
