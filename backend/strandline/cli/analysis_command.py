"""`strandline <analysis>`: one command per declaration."""

import argparse
import os
from functools import partial
from pathlib import Path
from typing import Any

from strandline import catalog
from strandline.cli.terminal import Commands, print_result, progress_bar
from strandline.contract.declaration import Analysis
from strandline.contract.errors import InputError, listing
from strandline.contract.parallel import available_cores, use_threads
from strandline.contract.parameters import Parameter
from strandline.contract.progress import listen_to_progress
from strandline.results.result import Result
from strandline.results.saving import REPORT, check_destination
from strandline.running.command_line import flag, value_text
from strandline.running.run import run


def add(commands: Commands, analysis: Analysis) -> None:
    parser = commands.add_parser(
        analysis.name,
        help=_help(analysis.question),
        description=f"{analysis.question} {analysis.description}",
        epilog=f"Try it: strandline example {analysis.name} --out example",
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    inputs = parser.add_argument_group("inputs")
    for slot in analysis.inputs.values():
        takes = [*slot.kind.formats, *(f"a result folder of {name}" for name in slot.kind.results_of)]
        inputs.add_argument(
            flag(slot.name),
            nargs="+",
            action="extend",
            required=slot.required,
            metavar="FILE",
            help=_help(f"{slot.description} Takes: {'; '.join(takes)}."),
        )
    groups = {False: parser.add_argument_group("parameters"), True: parser.add_argument_group("advanced")}
    for parameter in analysis.parameters:
        groups[parameter.advanced].add_argument(flag(parameter.name), **_argument(parameter))
    output = parser.add_argument_group("output")
    output.add_argument("--out", type=Path, required=True, metavar="DIR", help="Folder for the result.")
    output.add_argument(
        "--export",
        default="",
        metavar="NAME,...",
        help="Also write these exports, which are made on request.",
    )
    if analysis.then:
        steps = f"Pass the result on to {listing(analysis.then)}, each into a folder of its name in DIR."
        output.add_argument("--then", metavar="ANALYSIS,...", help=steps)
    output.add_argument("--threads", type=int, default=None, metavar="N", help="Default: all cores.")
    shared = "Share the files among the workers of a Dask cluster: its scheduler's address, or its scheduler file."
    output.add_argument("--cluster", default=None, metavar="ADDRESS", help=shared)
    output.add_argument("--quiet", action="store_true", default=False, help="Print only warnings and errors.")
    remote = parser.add_argument_group("on a server")
    about = "Upload the inputs, run there and download the result. The token comes from STRANDLINE_TOKEN."
    remote.add_argument("--server", default=None, metavar="URL", help=about)
    remote.add_argument("--project", default=None, metavar="NAME", help="Default: your personal project.")
    parser.set_defaults(handle=partial(_handle, analysis))


def _argument(parameter: Parameter) -> dict[str, Any]:
    default = "" if parameter.default in (None, []) else f" Default: {value_text(parameter.default)}."
    settings: dict[str, Any] = {
        "help": _help(parameter.description + default),
        "required": parameter.required,
    }
    if parameter.type == "boolean":
        return settings | {"action": argparse.BooleanOptionalAction}
    kinds = {"string": "TEXT", "integer": "N", "number": "X"}
    one = "{" + ",".join(map(str, parameter.choices)) + "}" if parameter.choices else kinds[parameter.type]
    return settings | {"metavar": f"{one},..." if parameter.is_list else one}


def _help(text: str) -> str:
    return text.replace("%", "%%")


def _handle(analysis: Analysis, parsed: argparse.Namespace) -> None:
    given = vars(parsed)
    steps = _chosen(given.get("then", ""), list(analysis.then), "then")
    exports = _chosen(parsed.export, list(analysis.exports) if parsed.export else [], "export")
    if parsed.project and not parsed.server:
        raise InputError("--project needs --server.", code="bad-parameter")
    if parsed.cluster and parsed.server:
        raise InputError("--cluster cannot go with --server, which has its own setting.", code="bad-parameter")
    for folder in (parsed.out, *(parsed.out / step for step in steps)):
        check_destination(folder)
    _check_writable(parsed.out)
    inputs = {name: given[name] for name in analysis.inputs if name in given}
    parameters = {p.name: given[p.name] for p in analysis.parameters if p.name in given}
    result = _run_and_save(analysis, inputs, parameters, parsed.out, parsed, exports)
    for step in map(catalog.find, steps):
        slot = step.input_for(analysis.name)
        assert slot is not None
        _run_and_save(step, {slot.name: result}, {}, parsed.out / step.name, parsed, [])


def _check_writable(folder: Path) -> None:
    """Before the run, which would be lost."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)):
        message = f"The result cannot be written to {folder}: {existing} is not a folder that you can write in."
        raise InputError(message, code="output-not-writable", hint="Choose another with --out.")


def _chosen(text: str, known: list[str], field: str) -> list[str]:
    names = [name.strip() for name in text.split(",") if name.strip()]
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"--{field} does not take {listing(unknown)}.",
            code="bad-parameter",
            hint=f"It takes {listing(known, 20) or 'nothing for this analysis'}.",
        )
    return names


def _run_and_save(
    analysis: Analysis,
    inputs: dict[str, Any],
    parameters: dict[str, Any],
    folder: Path,
    parsed: argparse.Namespace,
    exports: list[str],
) -> Result:
    with progress_bar(quiet=parsed.quiet) as progress, listen_to_progress(progress):
        if parsed.server:
            from strandline.client import Client

            with Client(parsed.server, project=parsed.project) as client:
                result = client.run(analysis.name, inputs, parameters)
        else:
            result = run(
                analysis, inputs, parameters, threads=parsed.threads, cluster=parsed.cluster, progress=progress
            )
        with use_threads(parsed.threads or available_cores()):
            result.save(folder, readable=True, exports=[name for name in exports if name in result.exports])
    print_result(result, quiet=parsed.quiet)
    if not parsed.quiet:
        print(f"Wrote {folder}; open {folder / REPORT} to see the plots.")
    if absent := [name for name in exports if name not in result.exports]:
        hint = f"The rest is saved in {folder}. Its exports are {listing(result.exports, 30) or 'none'}."
        raise InputError(f"This result has no export {listing(absent)}.", code="unknown-export", hint=hint)
    return result
