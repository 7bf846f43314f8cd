"""What a segment can be, and how many Watson and Crick copies that makes in a cell of each strand state.

A code ``abcd`` counts the copies on haplotype 1 (as in the reference, inverted) and on haplotype 2 (likewise);
where a normal cell has more than two homologues, it has two more digits for each.
A copy gives reads on its haplotype's template strand, an inverted copy on the other.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import permutations, product

import numpy as np

from strandline.contract.arrays import FloatArray, IntArray

MOST_HOMOLOGUES = 5
_POLYPLOID = range(3, MOST_HOMOLOGUES + 1)

# Ground states: the template strands of a cell's homologues. Those of three or more homologues follow these seven.
CC, UNPHASED, WW, WC, CW, C, W = range(7)
_MANY = ["W" * watson + "C" * (ploidy - watson) for ploidy in _POLYPLOID for watson in range(ploidy + 1)]
STATE_NAMES = np.array(["CC", "WC", "WW", "WC", "CW", "C", "W", *_MANY], dtype=object)
_TEMPLATES = [["CC"], ["WC", "CW"], ["WW"], ["WC"], ["CW"], ["C-"], ["W-"]]
_TEMPLATES += [sorted({"".join(order) for order in permutations(name)}) for name in _MANY]
WATSON_TEMPLATES = np.array([name.count("W") for name in STATE_NAMES], dtype=np.int8)
HOMOLOGUES = np.array([len(name) for name in STATE_NAMES], dtype=np.int8)
BOTH_STRANDS = (WATSON_TEMPLATES > 0) & (WATSON_TEMPLATES < HOMOLOGUES)
FIRST_GROUND = np.array([0, *(list(STATE_NAMES).index("C" * ploidy) for ploidy in range(1, MOST_HOMOLOGUES + 1))])
"""For each ploidy, its all-Crick state. Add the number of Watson templates for the others."""

# A class is what reads can show: the numbers of Watson and Crick copies.
CLASSES = [(watson, total - watson) for total in range(MOST_HOMOLOGUES + 3) for watson in range(total + 1)]
CLASS_WATSON, CLASS_CRICK = np.array(CLASSES, dtype=np.int64).T.copy()
CLASS_COPIES = CLASS_WATSON + CLASS_CRICK
AMPLIFIED = len(CLASSES)
"""The class of more than `most_copies`, on any strands."""
GROUND_CLASS = np.array([CLASSES.index((name.count("W"), name.count("C"))) for name in STATE_NAMES], dtype=np.int8)


def most_copies(ploidy: int) -> int:
    """The most copies whose strands are told apart where a normal cell has `ploidy`."""
    return max(ploidy, 2) + 2


DELETION, DUPLICATION, INVERSION = "deletion", "duplication", "inversion"
INVERTED_DUPLICATION, GAIN, AMPLIFICATION = "inverted duplication", "gain", "amplification"
BALANCED = "loss and gain"


@dataclass(frozen=True)
class Status:
    """`codes` are equally likely. `haplotype` is 1 or 2 if the status names one, and 0 if not."""

    name: str
    kind: str
    codes: tuple[str, ...]
    haplotype: int = 0
    ploidy: int = 2
    """The copies of a cell without it."""

    @cached_property
    def copies(self) -> int:
        """For an amplification, the fewest."""
        return sum(map(int, self.codes[0])) if self.codes else most_copies(self.ploidy) + 1

    @property
    def gained(self) -> int:
        """The copies beyond the normal ones; negative for a loss."""
        return self.copies - self.ploidy

    @property
    def dose(self) -> int:
        """The copies that are gained, lost or, in an inversion, inverted."""
        return abs(self.gained) or self.codes[0][1::2].count("1") or int(self.kind == BALANCED)

    def classes(self, ground: int) -> dict[int, float]:
        """The chance of each class in a cell of this ground state."""
        found = Counter(_class(code, templates) for code, templates in product(self.codes, _TEMPLATES[ground]))
        return {number: count / found.total() for number, count in found.items()} or {AMPLIFIED: 1.0}


@cache
def _class(code: str, templates: str) -> int:
    copies = list(map(int, code))
    watson = sum(copies[2 * at + (strand != "W")] for at, strand in enumerate(templates))
    return CLASSES.index((watson, sum(copies) - watson))


def _on_one_haplotype(stem: str, kind: str, changed: str) -> list[Status]:
    first, second = (changed + "10",), ("10" + changed,)
    return [
        Status(f"{stem}_het", kind, first + second),
        Status(f"{stem}_h1", kind, first, 1),
        Status(f"{stem}_h2", kind, second, 2),
    ]


def _of_one_copy() -> list[Status]:
    listed = [
        ("ref", "reference", ("1000",)),
        ("del_hemi", DELETION, ("0000",)),
        ("dup_hemi", DUPLICATION, ("2000",)),
        ("inv_hemi", INVERSION, ("0100",)),
        ("idup_hemi", INVERTED_DUPLICATION, ("1100",)),
        ("gain", GAIN, ("2000", "1100")),
        ("gain", GAIN, ("3000", "2100", "2100", "1200")),
        ("gain", GAIN, ("4000", *["3100", "2200"] * 3, "1300")),
        ("amp", AMPLIFICATION, ()),
    ]
    return [Status(name, kind, codes, ploidy=1) for name, kind, codes in listed]


def _of_many_copies(ploidy: int) -> list[Status]:
    """Here _het is a change to some of the homologues, and _hom to all."""
    listed = [
        ("ref", "reference", ("",)),
        *(("del_het", DELETION, ("00" * some,)) for some in range(1, ploidy)),
        ("del_hom", DELETION, ("00" * ploidy,)),
        ("dup_het", DUPLICATION, ("20",)),
        *(("inv_het", INVERSION, ("01" * some,)) for some in range(1, ploidy)),
        ("inv_hom", INVERSION, ("01" * ploidy,)),
        ("idup_het", INVERTED_DUPLICATION, ("11",)),
        ("gain", GAIN, ("20", "11")),
        ("gain", GAIN, ("30", "21", "21", "12")),
        ("amp", AMPLIFICATION, ()),
    ]
    return [
        Status(name, kind, tuple((code + "10" * ploidy)[: 2 * ploidy] for code in changed), ploidy=ploidy)
        for name, kind, changed in listed
    ]


def _balanced(ploidy: int, changed: tuple[str, ...]) -> Status:
    if ploidy == 2:
        changed += tuple(code[2:] + code[:2] for code in changed)
    codes = tuple((code + "10" * ploidy)[: 2 * ploidy] for code in changed)
    return Status("deldup", BALANCED, codes if ploidy > 1 else ("1000", "0100"), ploidy=ploidy)


# One homologue has lost the segment and another has it twice. Inside a gain, the extra copy may be on any strand.
_BALANCED = {
    (ploidy, inner): _balanced(ploidy, ("1010", "2000", "1100") if inner else ("2000",))
    for ploidy, inner in product(range(1, MOST_HOMOLOGUES + 1), (False, True))
    if inner or ploidy > 1
}

# A gained copy sits on a chromosome of its own or on another one, so its strand is a coin's toss,
# and counts cannot tell which haplotype it came from.
STATUSES = (
    Status("ref", "reference", ("1010",)),
    *_on_one_haplotype("del", DELETION, "00"),
    Status("del_hom", DELETION, ("0000",)),
    *_on_one_haplotype("dup", DUPLICATION, "20"),
    Status("dup_hom", DUPLICATION, ("2020",)),
    *_on_one_haplotype("inv", INVERSION, "01"),
    Status("inv_hom", INVERSION, ("0101",)),
    *_on_one_haplotype("idup", INVERTED_DUPLICATION, "11"),
    Status("gain", GAIN, ("2010", "1110")),
    Status("gain", GAIN, ("3010", "2110", "2110", "1210")),
    Status("amp", AMPLIFICATION, ()),
    *_of_one_copy(),
    *(status for ploidy in _POLYPLOID for status in _of_many_copies(ploidy)),
    *_BALANCED.values(),
)
STATUS_COPIES = np.array([status.copies for status in STATUSES])
_SECOND_COPY_COST = 3.0


def prior_cost(number: int, carriers: float = 1) -> float:
    """The log odds against a status before any reads are seen.

    To gain or lose several copies takes a second mishap. That is rare in one cell's own variant, but one that many
    cells share is old, or the donor's own, and may well be homozygous.
    """
    return _SECOND_COPY_COST / max(1, carriers) if abs(STATUSES[number].gained) > 1 else 0.0


@cache
def statuses_for(ploidy: int, *, phased: bool = False, named_only: bool = False) -> IntArray:
    """Numbers in `STATUSES`, the reference first. `named_only` keeps the simple changes to one homologue or all."""
    return np.array(
        [
            number
            for number, status in enumerate(STATUSES)
            if status.ploidy == ploidy
            and status.kind != BALANCED
            and (phased or not status.haplotype)
            and not (named_only and (status.kind in (GAIN, AMPLIFICATION) or FORM_COUNTS[number].max() > 2))
        ]
    )


def balanced(ploidy: int, *, inner: bool = False) -> int:
    """The number of the status that has the normal copies by a loss and a gain; if `inner`, within a longer variant.

    Its strands are a deletion's and its depth is normal, so it is offered only where one of those two has failed.
    """
    return STATUSES.index(_BALANCED[ploidy, inner])


@cache
def one_for_each_number(ploidy: int) -> IntArray:
    """A status for each number of copies, from none up to an amplification."""
    statuses = statuses_for(ploidy)
    return statuses[np.unique(STATUS_COPIES[statuses], return_index=True)[1]]


def status_number(name: str) -> int:
    """The first status of this name: the diploid one, with the fewest copies."""
    return [status.name for status in STATUSES].index(name)


def haplotype_forms(number: int) -> tuple[int, int, int] | None:
    """For a change to one homologue: its unphased status, and those on haplotypes 1 and 2."""
    unphased = number - STATUSES[number].haplotype
    is_one = unphased + 1 < len(STATUSES) and STATUSES[unphased + 1].haplotype == 1
    return (unphased, unphased + 1, unphased + 2) if is_one else None


def _mixtures() -> tuple[IntArray, FloatArray]:
    classes = np.full((len(STATUSES), len(_TEMPLATES), 4), -1, dtype=np.int64)
    log_chances = np.zeros(classes.shape)
    for number, status in enumerate(STATUSES):
        for ground in np.flatnonzero(status.ploidy == HOMOLOGUES).tolist():
            chances = status.classes(ground)
            classes[number, ground, : len(chances)] = list(chances)
            log_chances[number, ground, : len(chances)] = np.log(list(chances.values()))
    return classes, log_chances


FORMS, FORM_LOG_CHANCES = _mixtures()
"""Shape (statuses, ground states, 4): the classes that can be seen, padded with -1, and the log of their chances."""
FORM_COUNTS = (FORMS >= 0).sum(axis=2)


def strand_weights(background: FloatArray | float) -> tuple[FloatArray, FloatArray]:
    """The copies' worth of Watson and of Crick reads for each class; shape (..., classes)."""
    stray = np.asarray(background)[..., None]
    watson = np.where(CLASS_COPIES == 0, stray, CLASS_WATSON * (1 - stray) + CLASS_CRICK * stray)
    crick = np.where(CLASS_COPIES == 0, stray, CLASS_CRICK * (1 - stray) + CLASS_WATSON * stray)
    return watson, crick


def quick_weights(p: FloatArray | float, background: FloatArray | float, ploidy: int = 2) -> FloatArray:
    """Shape (..., 3, classes): a class's quasi-Poisson score is their dot product with (w, c, expected reads).

    It needs no gamma function and adds up over bins. It punishes stray reads harder than the negative
    binomial does, which the floor under the background makes up for.
    """
    classes = np.count_nonzero(most_copies(ploidy) >= CLASS_COPIES)
    watson, crick = (weights[..., :classes] for weights in strand_weights(np.maximum(background, 0.02)))
    weights = np.stack([np.log(watson), np.log(crick), -(watson + crick) / 2], axis=-2)
    return np.asarray(np.asarray(p)[..., None, None] * weights)
