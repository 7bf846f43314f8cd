"""The `strandseq-inversions` result."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.inputs import InversionOptions
from strandline.analyses.strandseq.inversions.tracks import Tracks
from strandline.analyses.strandseq.model.inversion_genotypes import NO_CALL, mendelian_errors
from strandline.contract.errors import counted
from strandline.contract.notices import notify
from strandline.genome.sequences import chromosome_key
from strandline.results.manifest import Headline
from strandline.results.naming import told_apart
from strandline.results.result import Result
from strandline.results.tables import Table

GIVEN, FOUND = "given", "found"
_BY_THE_READS = math.log(3)

_COLUMNS: dict[str, str | tuple[str, str]] = {
    "sample": "The sample.",
    "interval": "Its given name, or its position.",
    "chrom": ("Chromosome", "The chromosome."),
    "start": "Counted from 0, as in BED.",
    "end": "The position after the last base.",
    "size": "Its bases.",
    "source": "given, or found in the reads.",
    "genotype": "1 is inverted. 1|0 and 0|1 name the haplotype, and 0/1 does not; a single copy is 0 or 1. "
    "./. if there are no reads, or they fit no genotype.",
    "probability": "Of that genotype; for ./., that none fits. Empty without reads.",
    "confident": "The probability is high enough, and the reads themselves favour it.",
    "inverted": ("Inverted copies", "The number of inverted homologues."),
    "cc_counts_w": ("Watson, CC", "Watson reads in the composite of WW and CC cells: inverted, or stray."),
    "cc_counts_c": ("Crick, CC", "Crick reads in it."),
    "wc_counts_w": ("Watson, WC", "Watson reads in the composite of phased WC cells, in which haplotype 1 is Crick."),
    "wc_counts_c": ("Crick, WC", "Crick reads in it."),
    "unphased_reads": "Reads of WC cells that are not phased, which count cell by cell.",
    "cells": "WW and CC cells with reads here.",
    "cells_inverted": "Those whose own reads look inverted.",
    "called": "Samples with a confident genotype.",
    "carriers": "Those with an inverted copy.",
    "frequency": "The share of their homologues that is inverted.",
    "reference_fault": (
        "Every homologue of every sample is inverted: the reference is probably wrong, or has the rare form."
    ),
    "heterozygous": "Confident inversions of one homologue.",
    "homozygous": "Confident inversions of both, or of a single copy.",
    "no_call": "Intervals without a confident genotype.",
    "child": "The child.",
    "father": "Empty if he is not among the samples.",
    "mother": "Likewise.",
    "compared": "Autosomal intervals that are confident in the child and its parents.",
    "errors": "Those in which the child's genotype cannot come from theirs.",
    "mendelian_errors": ("Mendelian errors", "Children whose genotype cannot come from their parents'."),
}


@dataclass(frozen=True)
class FromReads:
    tracks: Tracks
    lengths: dict[str, int]
    cells: dict[str, int]


def judged(rows: pd.DataFrame, min_probability: float) -> pd.DataFrame:
    """With `interval` and `confident`. Each sample's rows have the same index, which numbers the intervals."""
    each = rows[~rows.index.duplicated()]
    place = each["chrom"].astype(str) + ":" + each["start"].astype(str) + "-" + each["end"].astype(str)
    names = pd.Series(told_apart(each["name"].where(~each["name"].isin(["", "."]), place)), each.index, dtype=object)
    confident = (rows["probability"] >= min_probability) & (rows["log_ratio"] >= _BY_THE_READS)
    return rows.assign(interval=names.reindex(rows.index).to_numpy(), confident=confident.to_numpy()).reset_index(
        drop=True
    )


def build_result(
    rows: pd.DataFrame, families: pd.DataFrame | None, options: InversionOptions, reads: FromReads | None = None
) -> Result:
    samples = list(reads.cells) if reads else list(rows["sample"].unique())
    intervals = rows.drop_duplicates("interval")[["interval", "chrom", "start", "end", "source"]].reset_index(drop=True)
    inverted, copies = (
        pd.DataFrame(values.to_numpy(float).reshape(len(samples), -1).T, columns=samples)
        for values in (rows["inverted"].where(rows["confident"]), rows["copies"].where(rows["confident"]))
    )
    all_inverted = (rows["inverted"] == rows["copies"]).to_numpy()
    intervals = intervals.assign(
        size=intervals["end"] - intervals["start"],
        called=inverted.count(axis=1),
        carriers=(inverted > 0).sum(axis=1),
        frequency=inverted.sum(axis=1) / copies.sum(axis=1, min_count=1),
        reference_fault=all_inverted.reshape(len(samples), -1).all(axis=0) & (inverted.count(axis=1).to_numpy() > 1),
    )
    per_sample = pd.DataFrame(
        {
            "heterozygous": ((inverted > 0) & (inverted < copies)).sum(),
            "homozygous": (inverted == copies).sum(),
            "no_call": inverted.isna().sum(),
        }
    ).reset_index(names="sample")
    summary, more = [Headline("samples", "Samples", len(samples))], []
    if reads:
        summary.append(Headline("cells", "Cells that passed", sum(reads.cells.values())))
    summary += [
        Headline("intervals", "Intervals genotyped", len(intervals)),
        Headline("inversions", "Inverted in some sample", (intervals["carriers"] > 0).sum()),
    ]
    if families is not None:
        inheritance, intervals["mendelian_errors"] = _inheritance(families, inverted, intervals["chrom"])
        compared = inheritance["compared"].sum()
        errors = inheritance["errors"].sum() if compared else None
        summary.append(
            Headline(
                "mendelian_errors", "Mendelian errors", errors, f"Among {compared:,} confident genotypes of children."
            )
        )
        more.append(Table("inheritance", "Inheritance", "Mendelian errors of each child.", inheritance, _COLUMNS))
    if misfits := int(((rows["genotype"] == NO_CALL) & rows["probability"].notna()).sum()):
        message = (
            f"No genotype fits the reads of {counted(misfits, 'interval')}, counted once for each sample. "
            "Collapsed repeats, changes of copy number and ends that are far off all do that."
        )
        notify("no-genotype-fits", message, count=misfits)
    inversions = intervals[intervals["carriers"] > 0]
    first = ["sample", "chrom", "start", "end", "genotype", "probability", "confident", "interval", "inverted"]
    genotypes = rows[[*first, *(name for name in _COLUMNS if name in rows and name not in first)]].astype(
        {"inverted": "Int64"}
    )
    view = reads.tracks.view(inversions) if reads else None
    return Result.create(
        summary=summary,
        tables=[
            Table("inversions", "Inversions", "The intervals that some sample has inverted.", inversions, _COLUMNS),
            Table("genotypes", "Genotypes", "Every interval in every sample.", genotypes, _COLUMNS),
            Table("samples", "Samples", "Each sample's inversions.", per_sample, _COLUMNS),
            *more,
        ],
        methods=_methods(options, from_reads=reads is not None, found=bool((rows["source"] == FOUND).any())),
        details={"samples": samples, "lengths": reads.lengths if reads else {}},
        files=reads.tracks.files if reads else None,
        genome_view=view,
    )


def _inheritance(
    families: pd.DataFrame, inverted: pd.DataFrame, chrom: "pd.Series[str]"
) -> tuple[pd.DataFrame, "np.ndarray"]:
    """A row for each child, and each interval's errors. A sample whose cells all failed has no genotypes."""
    autosomal = ~chrom.map(chromosome_key).isin(list("XYZW")).to_numpy()
    errors, rows = np.zeros(len(chrom), np.int64), []
    for family in families.to_numpy():
        genotypes = inverted.reindex(columns=family).to_numpy()
        compared = autosomal & ~np.isnan(genotypes[:, family != ""]).any(axis=1)
        wrong = mendelian_errors(*genotypes.T) & compared
        errors += wrong
        rows.append((compared.sum(), wrong.sum()))
    return families.replace("", None).join(pd.DataFrame(rows, columns=["compared", "errors"])), errors


def _methods(options: InversionOptions, *, from_reads: bool, found: bool) -> str:
    pooling = (
        "Strand states were inferred for each cell, and reads were pooled into two composites: those of WW and CC "
        "segments, and those of phased WC segments. Reads within 500 kb of a strand switch or in a cell's own variants "
        "were left out. "
    )
    finding = "Inversions were found by Viterbi segmentation of the first composite, read by read. "
    return (
        f"{pooling * from_reads}{finding * found}Intervals were genotyped from the Watson shares of the "
        "composites with "
        "beta-binomial likelihoods, a class for intervals that fit no genotype, and priors estimated from "
        "each sample's "
        f"intervals. Genotypes with a posterior probability of {options.min_probability:g} were taken as confident."
    )
