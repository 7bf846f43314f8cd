"""A chromosome has at most one of DRB3, DRB4 and DRB5, so somebody with two of them has one on each."""

from dataclasses import replace

import numpy as np

from strandline.analyses.haplotypes.reading.genotypes.calls import NULL, Call, Copy, GenotypeCalls, PhaseCall
from strandline.analyses.haplotypes.reading.hla_names import SECOND_DRB, gene_of
from strandline.contract.errors import listing
from strandline.contract.notices import notify


def with_second_drb_apart(calls: GenotypeCalls, *, copy_number_known: bool) -> GenotypeCalls:
    """Add that knowledge as phase, for the people whose file gives none at these genes."""
    loci = [locus for locus in calls.loci if gene_of(locus.marker.name) in SECOND_DRB and locus.marker.null == NULL]
    if len(loci) < 2:
        return calls
    names = tuple(locus.marker.name for locus in loci)
    kinds, kind_of = np.unique(np.column_stack([locus.codes for locus in loci]), axis=0, return_inverse=True)
    blocks: list[PhaseCall | None] = []
    too_many = np.zeros(len(kinds), dtype=bool)
    for number, kind in enumerate(kinds.tolist()):
        typings = [locus.calls[code] for locus, code in zip(loci, kind, strict=True)]
        carried = {at: _single_copy(call, copy_number_known) for at, call in enumerate(typings) if _is_present(call)}
        too_many[number] = len(carried) > 2 or (len(carried) == 2 and not all(carried.values()))
        sides = [tuple(copy if at == own else (NULL,) for at in range(len(loci))) for own, copy in carried.items()]
        blocks.append(PhaseCall(names, ((sides[0], sides[1]),)) if len(sides) == 2 and not too_many[number] else None)
    if (wrong := too_many[kind_of]).any():
        message = f"{listing(calls.people[wrong])} have more than two copies of {listing(names)} together."
        notify("too-many-copies", f"{message} That is very rare; check them.", count=int(wrong.sum()), level="warning")
    phases = dict(calls.phases)
    for row in np.flatnonzero(np.array([block is not None for block in blocks])[kind_of]).tolist():
        given = phases.get(row, ())
        if (block := blocks[kind_of[row]]) and not any(set(other.loci) & set(names) for other in given):
            phases[row] = [*given, block]
    return replace(calls, phases=phases)


def _is_present(call: Call) -> bool:
    return all(any(copy and NULL not in copy for copy in pair) for pair in call)


def _single_copy(call: Call, copy_number_known: bool) -> Copy:
    """The alleles that a typing allows if the gene is on one chromosome only."""
    allowed: set[str] = set()
    for first, second in call:
        for one, other in ((first, second), (second, first)):
            allowed.update(one if not other or NULL in other else () if copy_number_known else set(one) & set(other))
    return tuple(sorted(allowed - {NULL}))
