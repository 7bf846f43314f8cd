"""What a child process can be asked to do. Arguments and answers are JSON."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import strandline
from strandline import catalog
from strandline.contract.inputs import Source
from strandline.contract.progress import ProgressListener
from strandline.results.manifest import MANIFEST
from strandline.results.result import Result
from strandline.results.saving import REPORT, readable_parts, write_report
from strandline.running import run as running
from strandline.running.handles import open_result
from strandline.server.folder import flush, folder_size, sha256_of

Located = dict[str, list[dict[str, Any]]]


def _opened(inputs: Located) -> dict[str, list[Any]]:
    def handle(item: dict[str, Any]) -> Source | Result:
        if "result" in item:
            return open_result(item["result"])
        return Source(item["name"], Path(item["path"]), item["sha256"])

    return {name: [handle(item) for item in items] for name, items in inputs.items()}


def run(
    progress: ProgressListener,
    analysis: str,
    inputs: Located,
    parameters: dict[str, Any],
    threads: int,
    cluster: str | None,
    folder: str,
) -> dict[str, Any]:
    result = running.run(
        catalog.find(analysis), _opened(inputs), parameters, threads=threads, cluster=cluster, progress=progress
    )
    progress("Saving the result", None)
    saved = result.save(folder)
    flush(*saved.rglob("*"), saved, *saved.parents[:3])
    for notice in result.notices:
        print(f"{notice.level}: {notice.message} [{notice.code}]")
    return result.manifest.model_dump(mode="json", include={"summary", "notices"}) | {
        "size": folder_size(saved),
        "sha256": sha256_of(saved / MANIFEST),
    }


def preview(_: ProgressListener, analysis: str, inputs: Located, parameters: dict[str, Any]) -> dict[str, Any]:
    return running.preview(catalog.find(analysis), _opened(inputs), parameters).model_dump(mode="json")


def example(_: ProgressListener, analysis: str, folder: str) -> dict[str, Any]:
    made = catalog.find(analysis).write_example(Path(folder))
    names = {slot: [path.relative_to(folder).as_posix() for path in paths] for slot, paths in made.inputs.items()}
    return {"inputs": names, "parameters": dict(made.parameters)}


def export(_: ProgressListener, result: str, name: str, controls: dict[str, str], folder: str) -> None:
    opened = open_result(result)
    if name == REPORT:
        write_report(opened, Path(folder))
    else:
        opened.exports[name].write(opened, Path(folder, name), controls)


def readable(_: ProgressListener, result: str, folder: str) -> list[str]:
    """Write the report and the ordinary exports. Returns the tables that go with them as TSV."""
    opened = open_result(result)
    tables, exports = readable_parts(opened)
    write_report(opened, Path(folder))
    for name in exports:
        opened.export(name, Path(folder, name))
    return tables


def precompile(_: ProgressListener) -> None:
    """Run each example, once for each state of the sources. One that needs an absent extra is passed over."""
    from filelock import FileLock

    from strandline.contract.kernels import cache_folder

    newest = max(path.stat().st_mtime_ns for path in Path(strandline.__file__).parent.rglob("*.py"))
    done = cache_folder() / "kernels" / f"compiled-{strandline.__version__}-{newest}"
    with FileLock(cache_folder() / "compiling"):
        if not done.exists():
            for analysis in catalog.analyses():
                with tempfile.TemporaryDirectory() as scratch, suppress(ModuleNotFoundError):
                    made = analysis.write_example(Path(scratch))
                    running.run(analysis, made.inputs, made.parameters, threads=1)
            done.mkdir(parents=True)


TASKS: dict[str, Callable[..., Any]] = {
    task.__name__: task for task in (run, preview, example, export, readable, precompile)
}
