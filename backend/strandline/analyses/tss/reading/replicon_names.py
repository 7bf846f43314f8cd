"""Match the names that different files give to one replicon, and say when the match was loose."""

from collections.abc import Iterable, Sequence

from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.notices import notify
from strandline.genome.sequences import ACCESSIONS, Sequences, accession, unversioned


def parse_renames(pairs: Sequence[str] | None) -> dict[str, str]:
    renames = {}
    for pair in pairs or ():
        old, _, new = (part.strip() for part in pair.partition("="))
        if not old or not new:
            hint = "Write each as old=new, such as chr=NC_000913.3."
            raise InputError(
                f"{clipped(pair)!r} does not pair two names.", code="bad-parameter", field="rename", hint=hint
            )
        renames[old] = new
    return renames


class RepliconNames:
    """The names of one file, which every other file must fit."""

    def __init__(self, known: Iterable[str], owner: str, renames: dict[str, str]) -> None:
        self._sequences = Sequences(known, steps=ACCESSIONS, renames=renames)
        self.known = self._sequences.names
        self.owner = owner

    def match(self, names: Iterable[str], source: str) -> dict[str, str]:
        """The known name for each of `names` that has one. If none has, that is an error."""
        names = list(dict.fromkeys(names))
        found = self.match_any(names, source)
        if names and not found:
            raise InputError(
                f"No replicon here ({listing(names)}) is in {self.owner} ({listing(self.known)}).",
                code="replicons-differ",
                source=source,
                field="rename",
                hint=f"If they are the same sequences, pair the names with rename: {names[0]}={self.known[0]}.",
                choices=[f"{name}={known}" for name in names[:4] for known in self.known[:6]],
            )
        return found

    def match_any(self, names: Sequence[str], source: str) -> dict[str, str]:
        if "" in names:
            return {"": self._only(source)} | self.match_any([name for name in names if name], source)
        numbers = self._sequences.match(names)
        self._report(self._sequences.respelled(names, numbers), source)
        return {name: self.known[number] for name, number in zip(names, numbers, strict=True) if number >= 0}

    def _only(self, source: str) -> str:
        if len(self.known) > 1:
            raise InputError(
                f"This file does not name its replicon, and {self.owner} has {listing(self.known)}.",
                code="replicon-unnamed",
                source=source,
                hint="Add a column 'replicon': to a list of sites itself, and for a .grp file to the design.",
            )
        return self.known[0]

    def _report(self, loose: dict[str, str], source: str) -> None:
        if not loose:
            return
        pairs = listing(f"{name} as {known}" for name, known in loose.items())
        versions = {name: {accession(name), accession(known)} - {unversioned(name)} for name, known in loose.items()}
        if other := [name for name, both in versions.items() if len(both) > 1 and all("." in one for one in both)]:
            renames = [f"{name}={loose[name]}" for name in other]
            raise InputError(
                f"{clipped(other[0])} is another version of {clipped(loose[other[0]])} in {self.owner}, "
                "and positions can differ between versions.",
                code="replicon-versions",
                source=source or None,
                field="rename",
                choices=renames,
                hint=f"Give files of one version. If the positions are the same, set rename to {','.join(renames)}.",
            )
        notify("replicons-matched", f"Took the replicon {pairs}.", count=len(loose))
