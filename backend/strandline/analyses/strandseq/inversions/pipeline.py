"""The `strandseq-inversions` run."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.inputs import (
    CellFiles,
    CellList,
    CellOptions,
    Composites,
    Intervals,
    InversionOptions,
    NormalisationTrack,
    Pedigree,
    PhaseOptions,
    Variants,
)
from strandline.analyses.strandseq.inversions import tables
from strandline.analyses.strandseq.inversions.from_reads import SampleReads
from strandline.analyses.strandseq.inversions.tracks import Tracks
from strandline.analyses.strandseq.model import composites
from strandline.analyses.strandseq.model.bins import Bins, chromosome_order
from strandline.analyses.strandseq.model.events import CallRules
from strandline.analyses.strandseq.model.inversion_genotypes import USUAL_BACKGROUND, genotypes, share_likelihoods
from strandline.analyses.strandseq.reading.cells import are_reads
from strandline.analyses.strandseq.reading.composite_counts import COUNTS, read_composite_counts
from strandline.analyses.strandseq.reading.pedigree import read_pedigree
from strandline.analyses.strandseq.reading.regions import read_intervals
from strandline.analyses.strandseq.study.fitting import Study
from strandline.analyses.strandseq.study.preview import ROWS_SHOWN, preview_of_reads
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.inputs import Input
from strandline.contract.notices import notify
from strandline.genome.sequences import Sequences, chromosome_key
from strandline.results.manifest import Headline
from strandline.results.preview import Preview, PreviewTable
from strandline.results.result import Result

MAX_INTERVALS = 200_000
_FEW_WC_READS = 0.1
_PLACE = ["chrom", "start", "end"]


def preview(
    cells: Composites,
    track: NormalisationTrack | None,
    variants: Variants | None,
    include: CellList | None,
    pedigree: Pedigree | None,
    reading: CellOptions,
    phasing: PhaseOptions,
) -> Preview:
    files = CellFiles(cells, track, variants=variants, include=include)
    if are_reads(files.cells):
        seen, named = preview_of_reads(files, reading, phasing, people=True)
        if pedigree and named is not None:
            read_pedigree(pedigree.source, list(named["Sample"].unique()))
        return seen
    first = read_composite_counts(
        files.cells.files[0] if files.cells.files else files.cells.loaded, max_rows=ROWS_SHOWN
    )
    titles = ["Sample", "Chromosome", "Start", "End", "Watson, CC", "Crick, CC", "Watson, WC", "Crick, WC"]
    summary = [Headline("tables", "Tables of composite counts", max(1, len(files.cells.files)))]
    return Preview(
        summary=summary, tables=[PreviewTable.of("rows", "The first intervals", first.set_axis(titles, axis=1))]
    )


def run(
    files: CellFiles,
    given: Intervals | None,
    pedigree: Pedigree | None,
    options: InversionOptions,
    reading: CellOptions,
    phasing: PhaseOptions,
) -> Result:
    if not are_reads(files.cells):
        others = {"intervals": given, **{name: value for name, value in vars(files).items() if name != "cells"}}
        if unused := [name for name, value in others.items() if value]:
            message = f"Composite counts are genotyped as they are, so the input {listing(unused)} has no use."
            raise InputError(
                message, code="inversions-need-reads", field=unused[0], hint="Leave it out, or give the cells' reads."
            )
        rows = _of_counts(files.cells)
        families = read_pedigree(pedigree.source, list(rows["sample"].unique())) if pedigree else None
        return tables.build_result(tables.judged(rows, options.min_probability), families, options)

    study = Study(files, reading, phasing, people=True)
    families = read_pedigree(pedigree.source, list(dict.fromkeys(study.samples))) if pedigree else None
    intervals = _given(given, study.bins)
    fitted = study.fit(CallRules(), keep_counts=False)
    samples = [SampleReads(sample, fitted, study.counting) for sample in fitted.samples]
    with tempfile.TemporaryDirectory(prefix="strandline-composites-") as folder:
        tracks = Tracks(Path(folder), study.bins, with_reads=options.write_reads)
        runs = pd.concat([sample.pool(tracks, discover=options.discover or not given) for sample in samples])
        found = composites.not_among(composites.merged(runs), intervals).assign(name="", source=tables.FOUND)
        intervals = pd.concat([intervals, found]).sort_values(["chromosome", "start", "end"], ignore_index=True)
        intervals["chrom"] = study.bins.names(intervals["chromosome"].to_numpy())
        where = intervals.drop(columns="chromosome")
        stated = reading.samples == "one" or (reading.samples == "separate" and len(fitted.checked) > 1)
        parts = {one.sample.name: one.genotyped(intervals, is_one_person=stated) for one in samples}
        rows = pd.concat([where.join(part).assign(sample=name) for name, part in parts.items()])
        _about_samples(samples, rows)
        rows = _confirmed(tables.judged(rows, options.min_probability))
        lengths = dict(zip(study.bins.chromosomes, study.bins.lengths.tolist(), strict=True))
        cells = {sample.name: len(sample.distinct) for sample in fitted.samples}
        return tables.build_result(rows, families, options, tables.FromReads(tracks, lengths, cells))


def _given(given: Intervals | None, bins: Bins) -> pd.DataFrame:
    """`chromosome start end name source`, each interval once."""
    if not given:
        return pd.DataFrame({name: np.zeros(0, np.int64) for name in ("chromosome", "start", "end")}).assign(
            name="", source=""
        )
    intervals = read_intervals(given, bins, "intervals", most=MAX_INTERVALS)
    intervals = intervals.assign(chromosome=bins.numbers(intervals["chrom"]), source=tables.GIVEN).query(
        "chromosome >= 0"
    )
    if intervals.empty:
        message, hint = "No interval lies on the cells' chromosomes.", "Give intervals of the same assembly, or none."
        raise InputError(message, code="intervals-elsewhere", field="intervals", hint=hint)
    return intervals.drop_duplicates(["chromosome", "start", "end"])[["chromosome", "start", "end", "name", "source"]]


def _about_samples(samples: list[SampleReads], rows: pd.DataFrame) -> None:
    if unphased := [one.sample.name for one in samples if not one.sample.strands.states["phased"].any()]:
        message = (
            f"{listing(unphased)}: no WC segment is phased, so a heterozygous inversion is 0/1. Variants would "
            "give its haplotype."
        )
        notify("unphased-composite", message, count=len(unphased))
    if many := int((rows["copies"] > 2).sum()):
        notify(
            "not-two-copies",
            f"Not genotyped: {counted(many, 'interval')} of samples with more than two copies there.",
            count=many,
            level="warning",
        )


def _confirmed(rows: pd.DataFrame) -> pd.DataFrame:
    """Without the found intervals that are in no sample a confident inversion, shown by most of its cells."""
    shown = (2 * rows["cells_inverted"] >= rows["cells"]) & (rows["cells_inverted"] >= np.minimum(2, rows["cells"]))
    real = (rows["confident"] & (rows["inverted"] > 0) & shown) | (rows["source"] == tables.GIVEN)
    kept = real.groupby(rows["interval"]).transform("any")
    if dropped := rows["interval"][~kept].nunique():
        message = (
            f"Left out {counted(dropped, 'run')} of inverted reads that no genotype fits, or that few cells show, "
            "as in collapsed repeats."
        )
        notify("unconfirmed-runs", message, count=dropped)
    return rows[kept].reset_index(drop=True)


def _of_counts(cells: Input) -> pd.DataFrame:
    read = [read_composite_counts(source) for source in cells.files or [cells.loaded]]
    names = pd.Series([name for table in read for name in table["sample"].unique()])
    if names.duplicated().any():
        message = f"Several tables are of the sample {listing(names[names.duplicated()].unique())}."
        raise InputError(
            message,
            code="repeated-sample",
            field="cells",
            hint="Start each file's name with its own sample's, then a dot.",
        )
    counts, sequences = pd.concat(read, ignore_index=True), Sequences()
    numbers = sequences.number(list(counts["chrom"]), add=True)
    counts["chrom"] = np.array(sequences.names, dtype=object)[numbers]
    rank = {name: at for at, name in enumerate(sorted(sequences.names, key=chromosome_order))}
    where = counts[_PLACE].drop_duplicates().assign(rank=lambda rows: rows["chrom"].map(rank))
    where = where.sort_values(["rank", "start", "end"], ignore_index=True)[_PLACE].assign(name="", source=tables.GIVEN)
    if len(where) > MAX_INTERVALS:
        message = f"There are {len(where):,} intervals to test, past the limit of {MAX_INTERVALS:,}."
        raise InputError(message, code="too-many-intervals", field="cells", hint="Test fewer at a time.")
    parts = []
    for sample, own in counts.groupby("sample", sort=False):
        rows = where.merge(own.drop_duplicates(_PLACE), how="left", on=_PLACE).assign(sample=sample)
        rows[COUNTS] = rows[COUNTS].fillna(0).astype(np.int64)
        first, second = rows[COUNTS[:2]].to_numpy(), rows[COUNTS[2:]].to_numpy()
        in_first, in_second = (
            pd.Series(reads.sum(axis=1)).groupby(rows["chrom"]).transform("sum").to_numpy() for reads in (first, second)
        )
        # A single X or Y has no WC cells, beyond its pseudoautosomal tips.
        phased = in_second > _FEW_WC_READS * in_first * second.sum() / max(first.sum(), 1)
        single = rows["chrom"].map(chromosome_key).isin(["X", "Y"]).to_numpy() & ~phased & phased.any()
        cc, wc = (share_likelihoods(reads, USUAL_BACKGROUND) for reads in (first, second))
        copies = np.where(single, 1, 2)
        parts.append(rows.assign(**vars(genotypes(cc, wc, copies, phased)), copies=copies))
    return pd.concat(parts)
