"""What a child process can be asked to do. Arguments and answers are JSON."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import strandline
from strandline import catalog
from strandline.contract.inputs import Source
from strandline.contract.progress import ProgressListener
from strandline.results.result import MANIFEST, Result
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


def export(_: ProgressListener, result: str, export: str, controls: dict[str, str], target: str) -> None:
    opened = open_result(result)
    opened.exports[export].write(opened, Path(target), controls)


def report(_: ProgressListener, result: str, target: str) -> None:
    from strandline.results.report import render_report

    Path(target).write_text(render_report(open_result(result)), encoding="utf-8")


def archive(
    _: ProgressListener, result: str, log: str, about: dict[str, str], readable: bool, inputs: Located, target: str
) -> None:
    from strandline.server.runs.crate import write_crate

    opened = open_result(result)
    with tempfile.TemporaryDirectory() as scratch:
        folder = opened.save(Path(scratch, "result"), readable=readable)
        # The stored manifest, byte for byte: its hash names this result as the input of later runs.
        shutil.copyfile(opened.folder / MANIFEST, folder / MANIFEST)
        shutil.copyfile(log, folder / "log.txt")
        write_crate(Path(target), folder, opened.manifest, about, _opened(inputs))


def precompile(_: ProgressListener) -> None:
    """Run each example, once for each state of the sources."""
    from filelock import FileLock

    from strandline.contract.kernels import cache_folder

    newest = max(path.stat().st_mtime_ns for path in Path(strandline.__file__).parent.rglob("*.py"))
    done = cache_folder() / "kernels" / f"compiled-{strandline.__version__}-{newest}"
    with FileLock(cache_folder() / "compiling"):
        if not done.exists():
            for analysis in catalog.analyses():
                with tempfile.TemporaryDirectory() as scratch:
                    made = analysis.write_example(Path(scratch))
                    running.run(analysis, made.inputs, made.parameters, threads=1)
            done.mkdir(parents=True)


TASKS: dict[str, Callable[..., Any]] = {
    task.__name__: task for task in (run, preview, example, export, report, archive, precompile)
}
