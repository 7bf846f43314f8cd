"""The names of a genome's sequences, and the ways in which different files spell them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from strandline.contract.arrays import IntArray

Step = Callable[[str], str]
"""One way to compare names: those that give the same text are alike."""


def chromosome_key(name: str) -> str:
    """Equal for ``chr1`` and ``1``, and for ``chrM`` and ``MT``."""
    key = name.upper().removeprefix("CHR")
    return "MT" if key == "M" else key


def accession(name: str) -> str:
    """``U00096.2`` for ``gi|48994873|gb|U00096.2|``."""
    return name.rstrip("|").rpartition("|")[2]


def unversioned(name: str) -> str:
    """``U00096`` for ``U00096.2``."""
    return re.sub(r"\.\d+$", "", accession(name))


def natural_key(name: str) -> list[tuple[int, int, str]]:
    """Sorts ``chr2`` before ``chr10``, and both before ``chrX``."""
    parts = re.findall(r"[0-9]{1,18}|[^0-9]+", name)
    return [(0, int(part), part) if part[0] in "0123456789" else (1, 0, part) for part in parts]


def _unversioned_chromosome(name: str) -> str:
    return chromosome_key(unversioned(name))


CHROMOSOMES: tuple[Step, ...] = (str, chromosome_key)
ACCESSIONS: tuple[Step, ...] = (str, accession, unversioned, _unversioned_chromosome)


class Sequences:
    """Numbers sequences from 0, and finds them under other files' spellings. Each keeps its first spelling.

    Parameters
    ----------
    names
        The sequences known so far; each gets a number of its own.
    steps
        The ways to compare names, from strict to loose.
    renames
        The user's own pairs of names, which apply to both sides before any step.
    """

    def __init__(
        self, names: Iterable[str] = (), *, steps: Sequence[Step] = CHROMOSOMES, renames: Mapping[str, str] = {}
    ) -> None:
        self.names: list[str] = []
        self._renames = renames
        self._steps: list[tuple[Step, dict[str, list[int]]]] = [(step, {}) for step in steps]
        for name in names:
            self._add(name)

    def __len__(self) -> int:
        return len(self.names)

    def match(self, names: Sequence[str], *, add: bool = False) -> IntArray:
        """The number of each sequence that one file declares; -1 for an unknown one, unless it is added.

        Different names are different sequences here: ``contig.1`` and ``contig.2`` are not versions of each other,
        so a loose match must be the only one on both sides.
        """
        waiting = dict.fromkeys(names)
        found: dict[str, int] = {}
        for step, known in self._steps:
            taken, claims = set(found.values()), defaultdict(list)
            for name in waiting:
                claims[step(self._renamed(name))].append(name)
            for key, (name, *rivals) in claims.items():
                if not rivals and len(fits := known.get(key, [])) == 1 and fits[0] not in taken:
                    found[name] = fits[0]
                    del waiting[name]
        found |= {name: self._add(name) if add else -1 for name in waiting}
        return _numbers(names, found)

    def number(self, names: Sequence[str], *, add: bool = False) -> IntArray:
        """The number of each row's sequence; -1 for an unknown one, unless it is added.

        Rows may spell one sequence in several ways, and with spaces around it.
        """
        found = {}
        for written in dict.fromkeys(names):
            name = written.strip()
            fits = (known.get(step(self._renamed(name))) for step, known in self._steps)
            first = next(filter(None, fits), None)
            found[written] = first[0] if first else self._add(name) if add else -1
        return _numbers(names, found)

    def respelled(self, names: Sequence[str], numbers: IntArray) -> dict[str, str]:
        """The known name of each of `names` that was matched loosely, for a notice."""
        pairs = ((name, self.names[at]) for name, at in zip(names, numbers.tolist(), strict=True) if at >= 0)
        return {name: known for name, known in pairs if name != known and name not in self._renames}

    def _renamed(self, name: str) -> str:
        return self._renames.get(name, name)

    def _add(self, name: str) -> int:
        for step, known in self._steps:
            known.setdefault(step(self._renamed(name)), []).append(len(self.names))
        self.names.append(name)
        return len(self.names) - 1


def _numbers(names: Sequence[str], found: Mapping[str, int]) -> IntArray:
    return np.fromiter(map(found.__getitem__, names), np.int64, len(names))
