"""What the Strand-seq exports share."""

import re
import zipfile
from collections.abc import Callable
from pathlib import Path

from strandline.results.result import Result


def vcf_word(name: str) -> str:
    """VCF allows no spaces, commas, semicolons or angle brackets in a name."""
    return re.sub(r"[\s,;<>]", "_", name)


class FileNames:
    """Users' names made safe for files, and kept apart on disks that ignore case."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def of(self, name: str) -> str:
        safe = re.sub(r"[^\w.-]|^\.", "_", name, flags=re.ASCII)[:100]
        while safe.casefold() in self._taken:
            safe += f"_{len(self._taken) + 1}"
        self._taken.add(safe.casefold())
        return safe


def has_folder(folder: str) -> Callable[[Result], bool]:
    return lambda result: any(name.startswith(f"{folder}/") for name in result.manifest.files)


def zip_folder(result: Result, folder: str, path: Path) -> None:
    """The result's files in a folder. They are compressed already."""
    with zipfile.ZipFile(path, "w") as archive:
        for name in result.manifest.files:
            if name.startswith(f"{folder}/"):
                archive.write(result.file(name), name)
