"""The tables of a `strandseq` result, in their order, and what their columns mean."""

from dataclasses import dataclass

from strandline.analyses.strandseq.display.columns import LINK_COLUMNS
from strandline.analyses.strandseq.model.switches import RECURRENT_COLUMNS

Columns = dict[str, str | tuple[str, str]]


@dataclass(frozen=True)
class About:
    title: str
    description: str
    columns: Columns
    detail: bool = False


_WHERE: Columns = {
    "sample": "The sample. Each is analysed apart.",
    "cell": "The cell.",
    "chrom": ("Chromosome", "The chromosome."),
    "start": "Counted from 0, as in BED.",
    "end": "The position after the last base.",
}
_EVENT: Columns = _WHERE | {
    "event": "The event's name in this result.",
    "status": "del, dup, inv or idup (inverted duplication), with _hom, _hemi (a single copy), _h1, _h2 or, "
    "if the haplotype is unknown, _het; gain for extra copies with strands of their own; amp for many more copies; "
    "deldup for a loss and a gain that leave the normal number.",
    "carriers": "Cells that are called as carriers.",
    "filter": "PASS; DepthOnly if mapping bias would look the same; SingleCellInv if two exchanges would; "
    "NoCarrier if no single cell is convincing; DamagedLibrary if mostly such libraries carry it.",
    "support": "candidate if the event is in one cell or under a fifth of them, and otherwise shared.",
    "kind": "The status in words.",
    "cell_fraction": "The estimated share of cells that carry it, called or not.",
    "llr": (
        "Evidence",
        "The natural log-likelihood ratio of all cells to no event, or to the one around it.",
    ),
    "copy_number": "The copies of a usual carrier. Each carrier's own are in the table of calls.",
    "normal_copies": "Those of a cell without the event.",
    "start_low": "The lowest start, in a 95% interval for the one that its carriers share.",
    "start_high": "The highest start in that interval.",
    "end_low": "The lowest end, in a 95% interval for the one that its carriers share.",
    "end_high": "The highest end in that interval.",
    "num_bins": ("Bins", "Bins that are not masked."),
}
_CALL: Columns = _EVENT | {
    "name": "The interval's name, or its position.",
    "class": ("State", "The cell's strand state here."),
    "scalar": "The normalisation factor of these bins together.",
    "sv_call_name": ("Status", "The cell's status; see the table of events."),
    "sv_call_haplotype": ("Code", "Copies on haplotype 1 (plain, inverted) and 2 (likewise); empty if unknown."),
    "sv_call_name_2nd": ("Next status", "The best other status for this cell's reads alone."),
    "sv_call_haplotype_2nd": ("Next code", "That status's code."),
    "llr_to_ref": (
        "Evidence",
        "This cell's natural log-likelihood ratio to no variant, or to the one around it.",
    ),
    "llr_to_2nd": ("Lead", "The same, to the next status. Zero or less: the other cells decided."),
    "af": ("Cell fraction", "The estimated share of cells that carry the event."),
    "posterior": ("Probability", "That this cell is a carrier."),
    "imputed": "The cell's own reads cannot show this status; it is called because nearly all others have it.",
    "dose": "The copies that this cell has gained, lost or inverted; empty if its reads cannot tell how many.",
    "copies": "Its copies of the interval; empty if its reads cannot tell. In an amplification, its depth, rounded.",
    "start_low": "The lowest start of this cell's variant, in a 95% interval from its own reads alone.",
    "end_low": "The lowest end, likewise. An interval takes in the cell's other calls beside it.",
}

_SWITCH: Columns = _WHERE | {
    "start": "The start of the 95% interval, counted from 0.",
    "end": "Its end.",
    "position": "The likeliest place.",
    "from_state": "The state before.",
    "to_state": "The state after.",
}
_ENRICHMENT: Columns = _WHERE | {
    "exchanges": "Exchanges, without those beside a masked bin.",
    "expected": "The number to expect if exchanges fell anywhere.",
    "fold_change": "Seen over expected.",
    "q": ("Q", "The false discovery rate (Benjamini-Hochberg) within the sample."),
}

TABLES = {
    "events": About("Events", "Structural variants, each with the number of cells that carry it.", _EVENT),
    "sv_calls": About(
        "Calls", "One row for each carrier of each event, with its own ends. MosaiCatcher's columns come first.", _CALL
    ),
    "interval_tests": About(
        "Interval tests",
        "A likelihood-ratio test of each given interval.",
        _EVENT
        | {
            "name": _CALL["name"],
            "status": "The best-fitting status, whether or not it is significant.",
            "p": ("P", "For no variant in any cell. It is conservative, and allows for trying seven statuses."),
            "q": ("Q", "The false discovery rate (Benjamini-Hochberg) over the sample's intervals."),
            "filter": "As for events; NotSignificant if q is above 0.05; Untested if all its bins are masked.",
        },
    ),
    "interval_calls": About("Interval calls", "The carriers of each interval with q of 0.05 or less.", _CALL),
    "cells": About(
        "Cells",
        "Each cell's quality and fitted model.",
        _WHERE
        | {
            "pass": "The cell was analysed.",
            "reason": "Why it was dropped.",
            "reads": "Reads counted.",
            "median_reads": "Reads in its median bin, of those not masked.",
            "purity": "Near 1 / ploidy in a good library; near 0 if reads are on both strands everywhere.",
            "off_grid": (
                "Off grid",
                "The share of its genome whose strands need twice the copies. Above 0.15 it is two cells, or unclear.",
            ),
            "group": "Its condition.",
            "subclone": "See the table of subclones.",
            "calls": "Passing events that it carries.",
            "sces": ("SCEs", "Its sister-chromatid exchanges."),
            "in_rates": "Its exchanges count in the rates: it passed, is no copy, and its strands fit whole templates.",
            "searched_mb": ("DNA searched (Mb)", "The length in which an exchange would count, times its copies."),
            "m": ("Depth", "Reads expected in an average bin with two copies."),
            "p": ("Dispersion p", "The counts' mean over their variance; 1 would be Poisson."),
            "alpha": ("Background", "The share of reads on the wrong strand; roughly, if dropped for it."),
            "tau": ("Drift", "The relative spread of depth over 5 Mb that calls allow for, beyond counting noise."),
            "tau_broad": ("Broad drift", "The part of that which does not average out over a chromosome."),
            "tau_fine": (
                "Fine drift",
                "The further spread from one megabase to the next, which short calls allow for.",
            ),
            "imbalance": "How unevenly its homologues were read, on the scale of the broad drift; empty if too few "
            "chromosomes have both strands.",
            "gc_slope": ("GC slope", "The change in log depth for each point of GC; empty without a genome."),
            "gc_outlier": ("GC outlier", "Its GC slope is far from the other cells'."),
            "damaged": "It has far more events of its own than other cells, on four or more chromosomes.",
            "waviness": "How much neighbouring 2 Mb windows differ, beyond noise and the other cells' pattern.",
            "wavy": "Far wavier than the other cells, or with very uneven homologues.",
            "copy_of": "The cell whose library this is too, and whose calls it gets.",
        },
    ),
    "subclones": About(
        "Subclones",
        "Nested groups of cells that share events. C1 has no subclonal marker; C1.1 descends from it.",
        _WHERE
        | {
            "subclone": "Its name.",
            "parent": "The subclone whose events it has too.",
            "cells": "Its cells, without those of its descendants.",
            "share": "Their share of the sample's cells.",
            "support": (
                "The share of 2,000 resamplings of the events that give it again. One marker alone gives about 0.63."
            ),
            "markers": "The events that set it apart from its parent.",
        },
    ),
    "strand_states": About(
        "Strand states",
        "The template strands that each cell inherited.",
        _WHERE
        | {
            "class": ("State", "W is Watson (reverse reads) and C is Crick; one letter for each homologue."),
            "phased": "This WC or CW names haplotype 1 first. If not, WC means either.",
        },
    ),
    "sce": About(
        "Sister-chromatid exchanges",
        "Changes of strand state with their 95% intervals, without those at rearrangements, centromeres and ends.",
        _SWITCH,
    ),
    "sce_rates": About(
        "Rates of exchange",
        "Exchanges in each group or, without groups, in each sample.",
        {
            "group": "The condition, or the sample.",
            "cells": "Its cells that passed.",
            "replicates": (
                "Its samples or donors. If there are several, the intervals and P rest on those, not on cells."
            ),
            "sces": ("SCEs", "Their exchanges."),
            "sces_per_cell": ("SCEs per cell", "The mean."),
            "rate": ("Rate per Gb", "Exchanges per gigabase of DNA searched. A diploid human cell has about 5.6 Gb."),
            "rate_low": ("Rate from", "The lower end of its 95% interval."),
            "rate_high": ("Rate to", "The upper end."),
            "ratio": "Its rate over the baseline's, allowing for any covariates.",
            "ratio_low": ("Ratio from", "The lower end of its 95% interval."),
            "ratio_high": ("Ratio to", "The upper end."),
            "p": ("P", "For a ratio of 1, from a negative-binomial regression."),
            "q": ("Q", "The false discovery rate (Benjamini-Hochberg) over the groups."),
            "baseline": "The group that it is compared with.",
        },
    ),
    "sce_hotspots": About(
        "Hotspots",
        "Megabases with too many exchanges for chance, at a false discovery rate of 5%.",
        _ENRICHMENT | {"cells": "Cells with an exchange here.", "p": ("P", "The Poisson chance of so many cells.")},
    ),
    "sce_features": About(
        "Exchanges on features",
        "Whether exchanges touch the given features more or less often than they would by chance.",
        _ENRICHMENT
        | {
            "features": "All, or those of one name.",
            "intervals": "Their number.",
            "touching": "Exchanges whose interval touches one.",
            "expected": "The mean of that over 1,000 circular shifts of each cell's exchanges.",
            "p": ("P", "Two-sided, from those shifts; never below 0.002."),
        },
    ),
    "centromere_switches": About(
        "Switches at centromeres",
        "Changes of strand state across a masked centromere. They are not counted as exchanges.",
        _SWITCH,
    ),
    "end_switches": About(
        "Switches at ends",
        "Changes of strand state within 500 kb of the end of a chromosome, or of a region with its own copy number. "
        "This sample has so many there that most come from misplaced reads. They are not counted as exchanges.",
        _SWITCH,
    ),
    "inversion_ends": About(
        "Ends of inversions",
        "Both ends of each inversion, placed between the reads of all its carriers.",
        _EVENT | _SWITCH | {"side": "The inversion's start or its end.", "reads": "Reads that could tell."},
    ),
    "arm_copies": About(
        "Copies of arms",
        "Each cell's copies of each chromosome arm.",
        _WHERE
        | {
            "arm": "p or q; whole if the centromere is unknown.",
            "copies": "The normal number, changed by the passing events that cover most of the arm in this cell. "
            "Empty if the arm is undecided, or its reads cannot tell how many copies were gained or lost.",
            "call": "gain, loss or normal; undecided if no change is called, and the reads do not show the normal "
            "number either.",
            "normal": "The donor's copies or, in a sample that is not diploid, those of most cells.",
            "by_depth": "The cell's reads alone, on the scale of copies.",
        },
    ),
    "recurrent_switches": About(
        "Recurrent switches",
        "Where too many cells change state for chance: breakpoints of rearrangements, or faults of the reference.",
        RECURRENT_COLUMNS,
    ),
    "complex_regions": About(
        "Complex regions",
        "Passing events that abut and share carriers, merged.",
        _WHERE
        | {"carriers": "Of its commonest event.", "events": "Its events, in order.", "statuses": "Their statuses."},
    ),
    "extra_copies": About(
        "Extra copies",
        "The strand of a gained copy in each carrier, from which its place can be found.",
        _EVENT | {"strand": "W or C."},
    ),
    "phasing": About(
        "Phasing",
        "How much of each chromosome was phased. Which haplotype is 1 is arbitrary for each.",
        _WHERE
        | {
            "listed": "Sites given.",
            "snvs": ("SNVs", "How many of them are estimated to be heterozygous."),
            "phased": "SNVs phased.",
            "share": "Their share.",
            "segments": ("WC segments", "Runs of the WC state, in all cells."),
            "oriented": "Those whose Watson haplotype is known.",
            "error": "The estimated share of bases on the wrong haplotype, from background and sequencing errors.",
        },
    ),
    "copy_number": About(
        "Copy number",
        "The copies that most cells have of each megabase, from the strands.",
        _WHERE
        | {
            "copy_number": "From 1 to 6; 6 means six or more.",
            "support": "The strands' log-likelihood ratio to the best other number. Below 0, depth decided.",
            "by_depth": "The pooled depth, on the scale of copies.",
        },
    ),
    "cosegregation": About(
        "Co-segregation", "Pairs of 10 Mb blocks on different chromosomes that inherit strands together.", LINK_COLUMNS
    ),
    "masked": About("Masked regions", "Runs of bins that were not used.", _WHERE | {"reason": "Why not."}),
    "counts": About(
        "Counts",
        "Each cell's reads in each bin, as counted, in MosaiCatcher's layout.",
        _WHERE
        | {
            "c": ("Crick", "Forward reads."),
            "w": ("Watson", "Reverse reads."),
            "class": ("State", "The strand state; None in a masked bin or a dropped cell."),
        },
    ),
    "bins": About(
        "Bins",
        "Every bin of every sample.",
        _WHERE | {"exposure": "Depth relative to an average bin.", "masked": "The bin was not used."},
        detail=True,
    ),
    "posteriors": About(
        "Posteriors",
        "For each event, the probability of each cell.",
        _EVENT
        | {
            "posteriors": "For the sample's cells that passed, in the order of the table of cells. "
            "NaN for a cell that has, or may have, another variant there."
        },
        detail=True,
    ),
    "watson_fractions": About(
        "Watson fractions",
        "The share of Watson reads in 10 Mb blocks.",
        _WHERE
        | {"watson_fraction": "Watson reads over all reads.", "acrocentric": "It holds part of an acrocentric arm."},
        detail=True,
    ),
    "snvs": About(
        "SNVs",
        "Each SNV that was shown to be heterozygous, with its phase.",
        _WHERE
        | {
            "position": "Counted from 1, as in VCF.",
            "id": "As in the VCF.",
            "ref": "As in the VCF.",
            "alt": "As in the VCF.",
            "allele_1": "The allele on haplotype 1, if phased.",
            "allele_2": "The other allele.",
            "phased": "The phase is sure enough.",
            "quality": "The chance of a wrong phase, Phred-scaled.",
        },
        detail=True,
    ),
}
