"""A reference's sites on another genome build."""

from dataclasses import replace

import numpy as np
import pandas as pd

from strandline.analyses.age.reading.reference import Reference
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.chain import read_chain
from strandline.genome.intervals import within
from strandline.genome.positions import pack
from strandline.genome.sequences import Sequences

MOST_PLACES = 20
"""For each site, on average. A liftOver file gives one."""
_MUCH_LOST = 0.1


def lifted(reference: Reference, source: Source) -> Reference:
    """The sites that have exactly one place on the new build, and have it to themselves."""
    blocks, keys = read_chain(source), reference.keys
    # A position that stands for a whole CpG needs both its bases in one block.
    beyond = int(reference.about.strands == "cpg")

    def check(counts: IntArray) -> None:
        if counts.sum() > MOST_PLACES * len(keys):
            message = f"The chains give each site more than {MOST_PLACES} places."
            raise InputError(message, code="bad-chain", source=source.name, hint="Give the .over.chain file.")

    old_sequence = Sequences(reference.chromosomes).number(blocks.old_names)[blocks.chain]
    starts = pack(old_sequence, blocks.old_start)
    block, site = within(starts, starts + blocks.size - 1 - beyond, keys, check=check)
    new_sequences, chain, offset = Sequences(), blocks.chain[block], keys[site] - starts[block]
    # Reversed, the CpG starts at what was its second base. A single cytosine stays the base that it is.
    position = blocks.new_start[block] + np.where(blocks.reverse[chain], -offset - beyond, offset)
    moved = pack(new_sequences.number(blocks.new_names, add=True)[chain], position)
    kept = np.flatnonzero(~(pd.Index(site).duplicated(keep=False) | pd.Index(moved).duplicated(keep=False)))
    if not len(kept):
        raise InputError(
            f"The chains hold none of the reference's sites. They start from {listing(dict.fromkeys(blocks.old_names))}"
            f", and the sites are on {listing(reference.chromosomes)}.",
            code="chain-matches-nothing",
            source=source.name,
            field="chain",
            hint="Give the chain from the reference's build to that of the cells.",
        )
    kept, lost = kept[np.argsort(moved[kept])], len(keys) - len(kept)
    notify(
        "sites-lifted",
        f"{source.name}: lifted {counted(len(kept), 'site')} of the reference. {lost:,} ({lost / len(keys):.1%}) "
        "have no single place on the new build, and were left out.",
        count=lost,
        level="warning" if lost > _MUCH_LOST * len(keys) else "info",
    )
    about = reference.about.model_copy(update={"chain": source.file_name})
    return replace(reference.take(site[kept]), about=about, chromosomes=new_sequences.names, keys=moved[kept])
