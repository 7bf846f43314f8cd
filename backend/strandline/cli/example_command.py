"""`strandline example` writes an analysis's example; `strandline compile` runs them all, to compile."""

import argparse
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from strandline import catalog
from strandline.cli.terminal import Commands, progress_bar
from strandline.contract.errors import InputError, writing_to
from strandline.running.command_line import command_line
from strandline.running.run import run


def add(commands: Commands) -> None:
    about = "Write simulated inputs for an analysis and print the command that analyses them."
    example = commands.add_parser("example", help=about, description=about)
    example.add_argument("analysis", choices=catalog.NAMES, metavar="ANALYSIS", help="One of: %(choices)s.")
    example.add_argument("--out", type=Path, required=True, metavar="DIR", help="Folder for the inputs.")
    example.set_defaults(handle=_write_example)

    about = "Compile every analysis now, so that no first run has to wait for it."
    commands.add_parser("compile", help=about, description=about).set_defaults(handle=_compile)


def _write_example(parsed: argparse.Namespace) -> None:
    analysis = catalog.find(parsed.analysis)
    with tempfile.TemporaryDirectory() as scratch:
        example = analysis.write_example(Path(scratch))
        targets = {
            written: parsed.out / written.relative_to(scratch)
            for written in Path(scratch).rglob("*")
            if written.is_file()
        }
        for written, target in targets.items():
            if target.exists() and target.read_bytes() != written.read_bytes():
                raise InputError(
                    f"{target} already exists.", code="output-exists", hint="Choose a new or empty folder."
                )
        with writing_to(parsed.out):
            for written, target in targets.items():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(written, target)
        inputs = {
            name: _shortest([parsed.out / path.relative_to(scratch) for path in paths])
            for name, paths in example.inputs.items()
        }
    print(command_line(analysis, inputs, example.parameters, str(parsed.out / "result")))


def _shortest(files: Sequence[Path]) -> list[str]:
    """The files' folder, if it holds nothing else."""
    whole_folder = len(files) > 1 and set(files) == set(files[0].parent.iterdir())
    return [str(files[0].parent)] if whole_folder else [str(file) for file in files]


def _compile(_: argparse.Namespace) -> None:
    for analysis in catalog.analyses():
        try:
            with tempfile.TemporaryDirectory() as scratch, progress_bar() as progress:
                example = analysis.write_example(Path(scratch))
                run(analysis, example.inputs, example.parameters, progress=progress)
        except ModuleNotFoundError as error:
            print(f"{analysis.name} needs the package {error.name}, which is not installed.", flush=True)
        else:
            print(f"{analysis.name} is ready.", flush=True)
