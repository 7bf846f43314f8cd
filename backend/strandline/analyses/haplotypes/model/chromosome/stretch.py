"""A stretch of a chromosome, phased on its own, and how neighbouring stretches are joined."""

from dataclasses import dataclass

import numpy as np

from strandline.analyses.haplotypes.model.chromosome.pbwt import MISSING, first_phase
from strandline.analyses.haplotypes.model.chromosome.rare import place_rare
from strandline.analyses.haplotypes.model.consensus import AVERAGED, consensus_phase
from strandline.analyses.haplotypes.model.typings import Locus, Typings
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

_WORD_LOCI = 12
_FULLY_AVERAGED_PEOPLE, _FEWEST_AVERAGED = 1_000, 12
"""With more people, everybody has closer relatives and fewer junctions are in doubt, so fewer sweeps are averaged."""
# The observations at a site: 0, 1 or 2 copies of ALT, and not typed.
_PAIRS = np.array([[0, 0], [0, 1], [1, 1], [0, 0], [0, 1], [1, 1]], np.int32)
_OFFSETS = np.array([0, 1, 2, 3, 6])
_UNTYPED = 3


@dataclass(frozen=True)
class Stretch:
    """A site is one ALT allele against all others. Common sites are stored in full, and rare ones by their carriers."""

    number: int
    dosages: IntArray
    """Shape (common sites, people), int8: copies of ALT, or `MISSING`."""
    positions: IntArray
    """Of the common sites."""
    centimorgans: FloatArray
    """Of the common sites; empty without a genetic map."""
    rare_gaps: IntArray
    """For each rare site, the number of common sites before it."""
    rare_offsets: IntArray
    carriers: IntArray
    """The people with rare site i's rarer allele are ``carriers[rare_offsets[i]:rare_offsets[i + 1]]``."""


@dataclass(frozen=True)
class Phased:
    haplotypes: IntArray
    """Shape (common sites, people, 2), int8, with the likeliest alleles where a genotype is missing."""
    on_second: BoolArray
    """For each of the stretch's `carriers`, whether the rare allele is on the second haplotype."""


def phase_stretch(stretch: Stretch, seed: int) -> Phased:
    sites, people = stretch.dosages.shape
    haplotypes = first_phase(stretch.dosages).reshape(sites, people, 2)
    if sites > 1:
        loci = tuple(
            Locus("", ("0", "1"), _PAIRS, _OFFSETS, _UNTYPED, position=at) for at in stretch.positions.tolist()
        )
        observed = np.where(stretch.dosages == MISSING, np.int8(_UNTYPED), stretch.dosages).T.astype(np.int32, "C")
        pairs, _ = consensus_phase(
            Typings(loci, observed, np.ones(people)),
            np.ascontiguousarray(haplotypes.transpose(1, 2, 0)),
            int(np.random.SeedSequence([seed, stretch.number]).generate_state(1)[0]),
            word_loci=_WORD_LOCI,
            averaged=max(_FEWEST_AVERAGED, int(AVERAGED * min(1, _FULLY_AVERAGED_PEOPLE / people) ** 0.5)),
            centimorgans=stretch.centimorgans if len(stretch.centimorgans) else None,
        )
        haplotypes = pairs.transpose(2, 0, 1).astype(np.int8, "C")
    flat = haplotypes.reshape(sites, 2 * people)
    return Phased(haplotypes, place_rare(flat, stretch.rare_gaps, stretch.rare_offsets, stretch.carriers))


def turned_people(earlier: IntArray, later: IntArray, dosages: IntArray, join: int) -> BoolArray:
    """Whose two haplotypes must change places in the later stretch, to carry on from the earlier one.

    The arguments cover the sites that both stretches hold, with the shapes of `Phased` and `Stretch`. The join lies
    before the site `join`, so each heterozygous site votes by its nearness to that, and by how well it can be phased.
    """
    distance = np.abs(np.arange(len(dosages)) + 0.5 - join) / len(dosages)
    frequency = earlier.mean(axis=(1, 2))
    weights = np.sqrt(frequency * (1 - frequency)) / (distance + 0.02) ** 2
    disagreement = np.where(earlier[:, :, 0] == later[:, :, 0], np.int8(-1), np.int8(1)) * (dosages == 1)
    return np.asarray(weights.astype(np.float32) @ disagreement > 0)
