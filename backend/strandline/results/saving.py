"""Put a result where the user wants it: whole or not at all, and never over their own files."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from strandline.contract.errors import InputError, writing_to
from strandline.contract.parallel import side_by_side
from strandline.contract.progress import report_progress
from strandline.results.folder import ResultFolder
from strandline.results.manifest import MANIFEST

REPORT = "report.html"
_INVENTORY = ".strandline-files"
_STAGING = ".strandline-saving-"


def save(result: ResultFolder, folder: Path, *, readable: bool, exports: Sequence[str]) -> Path:
    check_destination(folder)
    target = folder.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    # A folder that exists may be a mount point, or lie in one that the user cannot write to.
    near = target if target.exists() else target.parent
    with writing_to(near), tempfile.TemporaryDirectory(prefix=_STAGING, dir=near) as scratch:
        staged = Path(scratch) / "new"
        staged.mkdir()
        for part in ("tables", "files"):
            if (result.folder / part).is_dir():
                link_or_copy_folder(result.folder / part, staged / part)
        if readable:
            _write_readable(result, staged)
        for name in exports:
            if not (readable and name in readable_parts(result)[1]):
                result.export(name, staged / name)
        (staged / MANIFEST).write_text(result.manifest.model_dump_json(indent=2), encoding="utf-8")
        names = sorted(path.name for path in staged.iterdir())
        (staged / _INVENTORY).write_text("\n".join(names), encoding="utf-8")
        if target.exists() or not _renamed(staged, target):
            _replace_contents(target, staged, Path(scratch))
    return folder


def _renamed(staged: Path, target: Path) -> bool:
    """False if another save got there first."""
    try:
        staged.rename(target)
    except OSError:
        if not target.is_dir():
            raise
        return False
    return True


def link_or_copy(source: str | Path, target: str | Path) -> None:
    """Stored tables and files never change, so on one file system a second name is as good as a copy."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def link_or_copy_folder(source: Path, target: Path) -> None:
    """`shutil.copytree` would carry on after an error, and report a full disk as a list of texts."""
    target.mkdir()
    for path in source.iterdir():
        (link_or_copy_folder if path.is_dir() else link_or_copy)(path, target / path.name)


def check_destination(folder: Path) -> None:
    """Refuse a folder in which saving could destroy something that no analysis wrote."""
    if not folder.exists():
        return
    # What a killed save left behind is nobody's work.
    in_use = not folder.is_dir() or any(not path.name.startswith(_STAGING) for path in folder.iterdir())
    if in_use and not (folder / _INVENTORY).exists():
        raise InputError(
            f"{folder} already exists and is neither empty nor an earlier result.",
            code="output-exists",
            hint="Choose a new or empty folder.",
        )


def _replace_contents(target: Path, staged: Path, discarded: Path) -> None:
    """Swap an earlier result's files for the new ones. Whatever the user added to the folder stays.

    The manifest leaves first and arrives last, so a folder that has one is always whole.
    """
    with (target / _INVENTORY).open("a+", encoding="utf-8") as inventory:
        # Two saves take turns. Some cluster file systems have no locks, which must not stop a lone save.
        with suppress(OSError):
            fcntl.flock(inventory, fcntl.LOCK_EX)
        inventory.seek(0)
        earlier = set(inventory.read().splitlines())
        arriving = sorted({path.name for path in staged.iterdir()} - {_INVENTORY}, key=lambda name: name == MANIFEST)
        for name in arriving:
            if name not in earlier and (target / name).exists():
                raise InputError(
                    f"{target / name} is not part of the earlier result and would be overwritten.",
                    code="output-exists",
                    hint="Move it, or choose another folder.",
                )
        # Should this save be killed, the next must know the files of both results.
        print("", *arriving, sep="\n", file=inventory, flush=True)
        for path in sorted(target.iterdir(), key=lambda path: path.name != MANIFEST):
            if path.name in earlier:
                shutil.move(path, discarded / path.name)
        for name in arriving:
            shutil.move(staged / name, target / name)
        inventory.truncate(0)
        inventory.write("\n".join(sorted(arriving)))


def readable_parts(result: ResultFolder) -> tuple[list[str], list[str]]:
    """The tables that are written as TSV, and the exports that are written unasked."""
    exports = [name for name, export in result.exports.items() if export.ordinary]
    return [name for name, entry in result.tables.items() if not entry.detail and f"{name}.tsv" not in exports], exports


def write_report(result: ResultFolder, folder: Path) -> None:
    from strandline.results.report import render_report

    (folder / REPORT).write_text(render_report(result), encoding="utf-8")


def _write_readable(result: ResultFolder, folder: Path) -> None:
    from strandline.results.tsv import table_as_tsv

    def write_table(name: str) -> None:
        with (folder / f"{name}.tsv").open("wb") as out:
            out.writelines(table_as_tsv(result, name))

    report_progress("Writing tables, exports and the report")
    tables, exports = readable_parts(result)
    # Drawing holds the GIL and writing mostly does not, so they go well together.
    jobs: list[Callable[[], object]] = [
        partial(write_report, result, folder),
        *(partial(result.export, name, folder / name) for name in exports),
        *(partial(write_table, name) for name in tables),
    ]
    side_by_side(jobs)
