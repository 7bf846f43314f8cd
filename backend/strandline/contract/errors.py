"""The errors that users can cure themselves."""

import errno
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

FULL_DISK = (errno.ENOSPC, errno.EDQUOT)


class InputError(ValueError):
    """A file or parameter cannot be used. Says where, why, and what to do.

    Parameters
    ----------
    message
        What was found and what was expected, as a sentence.
    code
        A stable, searchable name such as ``psi-out-of-range``.
    source, line
        The file as the user named it (never its storage path), and the 1-based line.
    hint
        The cure.
    field, choices
        The input or parameter that settles the matter, and the values it could take. The form
        shows the error there and offers the choices.
    """

    def __init__(
        self,
        message: str,
        *,
        code: str,
        source: str | None = None,
        line: int | None = None,
        hint: str | None = None,
        field: str | None = None,
        choices: Sequence[str] = (),
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.source = source
        self.line = None if line is None else int(line)
        self.hint = hint
        self.field = field
        self.choices = list(choices)

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.source, f"line {self.line}" if self.line else None]))
        return " ".join(filter(None, [place and f"{place}:", self.message, self.hint, f"[{self.code}]"]))

    def __reduce__(self) -> tuple[Any, ...]:
        """An exception is pickled as a call with its positional arguments, which would lose all but the message."""
        return type(self).__new__, (type(self), self.message), vars(self)

    def as_dict(self) -> dict[str, Any]:
        """The constructor's arguments, fit for JSON."""
        return dict(vars(self))


class DiskFullError(OSError):
    def __str__(self) -> str:
        return f"{self.strerror} [disk-full]"


@contextmanager
def writing_to(folder: Path | None) -> Iterator[None]:
    """Have a full disk name its folder, which a failed write does not know. None is the temporary folder."""
    try:
        yield
    except OSError as error:
        if error.errno not in FULL_DISK or isinstance(error, DiskFullError):
            raise
        cure = "choose another folder" if folder else "name another folder in the variable TMPDIR"
        place = folder or f"the temporary folder {tempfile.gettempdir()}"
        raise DiskFullError(error.errno, f"There is no space left in {place}. Free some, or {cure}.") from None


@contextmanager
def needing_hdf5() -> Iterator[None]:
    """Explain the absence of the packages that are left out where h5py has no wheel."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in ("anndata", "h5py", "pydeseq2"):
            raise
        hint = "Use Python 3.14 or older, or install the extra `hdf5`: pip install '.[hdf5]' in Strandline's folder."
        message = f"This needs the package {error.name}, which is not installed."
        raise InputError(message, code="not-installed", hint=hint) from None


def listing(items: Iterable[object], most: int = 5) -> str:
    """Name a few items for a message: ``a, b, c and 12 more``."""
    remaining = iter(items)
    shown = [clipped(str(item)) for item in islice(remaining, most)]
    if hidden := sum(1 for _ in remaining):
        shown.append(f"{hidden:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def clipped(text: str, most: int = 80) -> str:
    """Shorten users' text so that one long field cannot swamp a message."""
    return text if len(text) <= most else text[: most - 1] + "…"


def counted(count: int, singular: str, plural: str | None = None) -> str:
    """``1 locus``, ``2,000 loci``."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"
