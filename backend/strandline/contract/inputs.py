"""An input is an unread handle on files, on an earlier result, or on an object already in memory."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar


@dataclass(frozen=True)
class Source:
    """A file, under the name its owner knows it by. The server stores files by id, so `path` tells nothing.

    A file that came in a folder or an archive has a relative path for its name: ``run1/SJ.out.tab``.
    """

    name: str
    path: Path
    sha256: str | None = None

    @classmethod
    def of(cls, path: str | Path) -> "Source":
        return cls(Path(path).name, Path(path).absolute())

    @property
    def file_name(self) -> str:
        return PurePosixPath(self.name).name

    @property
    def plain_name(self) -> str:
        """The file name without a compression suffix."""
        stem, _, suffix = self.file_name.rpartition(".")
        return stem if stem and suffix.lower() in {"gz", "bgz", "bz2", "xz", "zst"} else self.file_name

    @property
    def suffix(self) -> str:
        """``.vcf`` for ``Calls.VCF.gz``."""
        return PurePosixPath(self.plain_name).suffix.lower()


@dataclass(frozen=True)
class Input:
    """Base of the input types. A subclass says what the data means and adds the methods that read it.

    Exactly one of `files`, `result` and `loaded` is set. Subclasses import their readers inside those
    methods, because the catalog must load without numpy.
    """

    description: ClassVar[str]
    formats: ClassVar[tuple[str, ...]] = ()
    """Format names to show users, such as ``("VCF", "PLINK ped with map")``."""
    many: ClassVar[bool] = False
    """Takes several files, folders and archives."""
    results_of: ClassVar[tuple[str, ...]] = ()
    """The analyses whose result can stand in for the files."""
    loadable: ClassVar[tuple[str, ...]] = ()
    """Class names of the objects that the Python API accepts, such as ``("DataFrame",)``."""

    files: tuple[Source, ...] = ()
    result: Any = None
    """An earlier run's `Result`, which is built on this contract and so cannot be named here."""
    loaded: Any = None

    @property
    def file(self) -> Source:
        (only,) = self.files
        return only
