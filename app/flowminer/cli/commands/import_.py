import shlex
from pathlib import Path

import click

from flowminer.core.errors import WorkflowError, counted, listed
from flowminer.engine.importing import import_diagram
from flowminer.engine.workflow_file import check_replaceable


@click.command("import")
@click.argument("diagram", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The workflow to write.")
@click.option("--data", multiple=True, metavar="[ID=]FILE", help="The file for one source, or for all the others.")
@click.option("--force", is_flag=True, help="Replace a file that is already there.")
def command(diagram: Path, out: Path, data: tuple[str, ...], force: bool) -> None:
    """Convert an Enterprise Miner diagram, and list what carried over exactly, approximately or not at all."""
    files = _files(data)
    if out.resolve() in {path.resolve() for path in (diagram, *files.values())}:
        raise WorkflowError(f"--out names a file that the import reads. Choose another, such as {diagram.stem}.toml.")
    default_file = files.pop("", None)
    imported = import_diagram(diagram, files, default_file)
    if not force:
        check_replaceable(imported.workflow, out)
    imported.workflow.save(out)
    click.echo("\n".join(imported.summary))
    click.echo(f"\nWrote {out}, with {counted(len(imported.workflow.nodes), 'node')}.")
    if imported.sources:
        click.echo(
            f"No file is chosen for {listed(imported.sources, 30)}. "
            f"Choose in the editor, or import again with --force --data {imported.sources[0]}=FILE."
        )
    click.echo(f"Open it with: flowminer {shlex.quote(str(out))}")


def _files(options: tuple[str, ...]) -> dict[str, Path]:
    """By source; the file for all the others is under ""."""
    files: dict[str, Path] = {}
    for option in options:
        source, _, file = option.partition("=") if "=" in option and not Path(option).is_file() else ("", "", option)
        if source in files:
            raise WorkflowError(f"--data gives two files for {source or 'every source'}. Write each as ID=FILE.")
        files[source] = Path(file).expanduser()
        if not files[source].is_file():
            raise WorkflowError(f"--data names '{file}', and there is no such file. Check the path.")
    return files
