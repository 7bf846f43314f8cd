"""The input type of a genome's sequence."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from strandline.contract.errors import InputError
from strandline.contract.inputs import Input

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from strandline.contract.arrays import IntArray
    from strandline.formats.fasta import Piece


class Genome(Input):
    description = "The genome that the reads were mapped to."
    formats = ("FASTA", "GenBank")

    def _pieces(self) -> Iterator["Piece"]:
        from strandline.formats.fasta import read_pieces
        from strandline.formats.genbank import genbank_pieces, is_genbank

        return genbank_pieces(self.file) if is_genbank(self.file) else read_pieces(self.file)

    def read(self, *, most_bases: int) -> dict[str, bytes]:
        """Every sequence in upper case, in the file's order. A genome past `most_bases` is refused."""
        pieces: defaultdict[str, list[bytes]] = defaultdict(list)
        total = 0
        for piece in self._pieces():
            pieces[piece.name].append(piece.bases)
            if (total := total + len(piece.bases)) > most_bases:
                raise InputError(
                    f"This genome is longer than the limit of {most_bases / 1e6:g} Mb.",
                    code="genome-too-large",
                    source=self.file.name,
                    hint="If it includes a host's chromosomes, leave those out.",
                )
        return {name: b"".join(parts) for name, parts in pieces.items()}

    def lengths(self) -> dict[str, int]:
        return {piece.name: piece.start + len(piece.bases) for piece in self._pieces()}

    def fetch(
        self, starts: Mapping[str, "IntArray"], width: int, *, key: Callable[[str], str] = str
    ) -> dict[str, "NDArray[np.bytes_]"]:
        """The `width` forward-strand bases from each 0-based start, in one pass that holds no chromosome whole.

        A name in `starts` means the sequence of that name or, failing that, the first with the same `key`.
        Names that the genome lacks are absent from the answer. Bases beyond a sequence's ends are N.
        """
        import numpy as np

        alike: defaultdict[str, list[str]] = defaultdict(list)
        for name in starts:
            alike[key(name)].append(name)
        found: dict[str, NDArray[np.uint8]] = {}
        served: list[str] = []
        for piece in self._pieces():
            if not piece.bases:
                served = [name for name in alike[key(piece.name)] if name == piece.name or name not in found]
                found |= {name: np.full((len(starts[name]), width), ord("N"), np.uint8) for name in served}
                continue
            bases = np.frombuffer(piece.bases, np.uint8)
            for name in served:
                first = np.asarray(starts[name], np.int64) - piece.start
                near = np.flatnonzero((first > -width) & (first < len(bases)))
                at = first[near, None] + np.arange(width)
                found[name][near] = np.where(
                    (at >= 0) & (at < len(bases)), bases.take(at, mode="clip"), found[name][near]
                )
        return {name: windows.view(f"S{width}")[:, 0] for name, windows in found.items()}
