"""Files that an input was given twice, as happens when an upload is repeated."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

from strandline.contract.errors import counted, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.contract.parallel import map_chunks

_SAMPLED_BYTES = 1 << 16


def without_repeats(files: Sequence[Source], slot: str) -> list[Source]:
    """Files of the same name and content count once. Equal content under different names is kept, with a notice."""
    # Each step is dearer than the one before, and sees only the files that are still alike.
    groups = [list(range(len(files)))]
    for key in (_size, _start, _digest):
        left = [at for group in groups for at in group]
        keys = dict(zip(left, (map_chunks if key is _digest else map)(key, [files[at] for at in left]), strict=True))
        groups = [alike for group in groups for alike in _split(group, keys)]
    repeats, twins = set(), []
    for group in groups:
        first_named = {files[at].name: at for at in reversed(group)}
        repeats |= set(group) - set(first_named.values())
        if len(first_named) > 1 and _size(files[group[0]]):
            twins.append(sorted(first_named))
    if repeats:
        names = sorted({files[at].name for at in repeats})
        message = f"The input {slot} holds {counted(len(names), 'file')} more than once. Each counts once: "
        notify("repeated-files", f"{message}{listing(names)}.", count=len(repeats))
    for names in sorted(twins):
        message = f"{listing(names)} have the same content. Each counts, so leave out any that is only a copy."
        notify("identical-files", message, count=len(names), level="warning")
    return [file for at, file in enumerate(files) if at not in repeats]


def _split(group: list[int], keys: Mapping[int, Hashable]) -> list[list[int]]:
    """The parts of a group that hold several files with one key."""
    parts: defaultdict[Hashable, list[int]] = defaultdict(list)
    for at in group:
        parts[keys[at]].append(at)
    return [part for part in parts.values() if len(part) > 1]


def _size(file: Source) -> int:
    return file.path.stat().st_size


def _start(file: Source) -> bytes:
    with file.path.open("rb") as stream:
        return hashlib.sha256(stream.read(_SAMPLED_BYTES)).digest()


def _digest(file: Source) -> str:
    with file.path.open("rb") as stream:
        return file.sha256 or hashlib.file_digest(stream, "sha256").hexdigest()
