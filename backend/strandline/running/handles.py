"""From what a caller gives (paths, folders, archives, results, objects) to an analysis's inputs."""

import glob
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from strandline import catalog
from strandline.contract.declaration import Analysis, InputSlot
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.inputs import Input, Source
from strandline.formats import archives
from strandline.results.manifest import MANIFEST
from strandline.results.result import Result
from strandline.running.repeats import without_repeats


def open_result(folder: str | os.PathLike[str]) -> Result:
    """Open a result folder that the command line, the server or `Result.save` wrote."""
    result = Result.open(Path(folder))
    if result.analysis in catalog.NAMES:
        result.declaration = catalog.find(result.analysis)
    return result


def gather(analysis: Analysis, given: Mapping[str, Any], *, partial: bool = False) -> dict[str, Input]:
    """Find each input's files, without opening them. With `partial`, required inputs may be absent."""
    values = {
        name.replace("-", "_"): value
        for name, value in given.items()
        if value is not None and not (isinstance(value, list | tuple) and not value)
    }
    if unknown := values.keys() - analysis.inputs.keys():
        raise InputError(
            f"{analysis.name} has no input {listing(sorted(unknown))}.",
            code="unknown-input",
            hint=f"Its inputs are {listing(analysis.inputs, 20) or 'none'}.",
        )
    for name, slot in analysis.inputs.items():
        if slot.required and name not in values and not partial:
            raise InputError(f"The input {name} is required.", code="missing-input", field=name, hint=slot.description)
    return {name: _gather(slot, values[name]) for name, slot in analysis.inputs.items() if name in values}


def _gather(slot: InputSlot, value: Any) -> Input:
    if type(value).__name__ in slot.kind.loadable:
        return slot.kind(loaded=value)
    items = [found for item in (value if isinstance(value, list | tuple) else [value]) for found in _find(slot, item)]
    files = tuple(item for item in items if isinstance(item, Source))
    if len(files) == len(items):
        return slot.kind(files=_told_apart(files))
    result = items[0]
    if len(items) > 1 or not isinstance(result, Result) or result.analysis not in slot.kind.results_of:
        takes = f"one result of {listing(slot.kind.results_of)}, or files" if slot.kind.results_of else "files"
        raise InputError(
            f"The input {slot.name} cannot take this result.",
            code="wrong-result",
            field=slot.name,
            hint=f"It takes {takes}.",
        )
    return slot.kind(result=result)


def _find(slot: InputSlot, item: Any) -> list[Source | Result]:
    if isinstance(item, Source | Result):
        return [item]
    if not isinstance(item, str | os.PathLike):
        raise InputError(
            f"The input {slot.name} cannot take a {type(item).__name__}.",
            code="wrong-input-type",
            field=slot.name,
            hint=f"Give {' or a '.join(['a path', *slot.kind.loadable])}.",
        )
    path = Path(os.path.expanduser(item))  # noqa: PTH111 (Path's own raises on Excel's ~$name.xlsx)
    if (path / MANIFEST).is_file():
        return [open_result(path)]
    if path.is_dir():
        return list(archives.folder_files(path))
    if path.is_file() and os.access(path, os.R_OK):
        return [Source.of(path)]
    if not path.exists() and (matches := sorted(glob.glob(str(path)))):  # noqa: PTH207
        return [found for match in matches if Path(match).exists() for found in _find(slot, match)]
    raise InputError(
        f"There is no readable file or folder {clipped(str(item), 300)!r}.",
        code="no-such-file",
        field=slot.name,
        hint="Check the path. A pipe must be saved to a file first.",
    )


def _told_apart(files: tuple[Source, ...]) -> tuple[Source, ...]:
    """Name files by their folders too when that is all that differs, as in ``*/SJ.out.tab``."""
    if len({file.name for file in files}) == len(files) or any(file.sha256 for file in files):
        return files
    paths = [Path(os.path.abspath(file.path)) for file in files]  # noqa: PTH100 (resolve() would follow links)
    root = Path(os.path.commonpath([path.parent for path in paths]))
    return tuple(Source(path.relative_to(root).as_posix(), path) for path in paths)


def unpacked(slot: InputSlot, handle: Input, scratch: Path) -> Input:
    """Replace archives by their files, and sort all by name so that their order cannot change a result."""
    if handle.result is not None or handle.loaded is not None:
        return handle
    files = [
        member
        for file in handle.files
        for member in (archives.unpack(file, scratch) if archives.is_archive(file) else [file])
        if len(handle.files) == 1 or not archives.is_clutter(member.name)
    ]
    files = without_repeats(files, slot.name)
    if not files or (len(files) > 1 and not slot.kind.many):
        raise InputError(
            f"The input {slot.name} takes {'at least ' if slot.kind.many else ''}one file, "
            f"but was given {listing(file.name for file in files) or 'none'}.",
            code="wrong-file-count",
            field=slot.name,
            hint=slot.description,
        )
    return slot.kind(files=tuple(sorted(files, key=lambda file: file.name)))
