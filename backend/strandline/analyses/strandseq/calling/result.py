"""The `strandseq` result: every sample's tables together, a summary, and a paragraph of methods."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.strandseq.calling.tables import cells, exchanges, variants
from strandline.analyses.strandseq.calling.tables.columns import TABLES
from strandline.analyses.strandseq.calling.tables.counts import count_blocks
from strandline.analyses.strandseq.calling.tables.phase import phase_tables
from strandline.analyses.strandseq.model.checked import Checked
from strandline.analyses.strandseq.model.cosegregation import link_table
from strandline.analyses.strandseq.model.events import PASS, CallRules
from strandline.analyses.strandseq.model.exchanges import CENTROMERE, END, EXCHANGE
from strandline.analyses.strandseq.model.masks import Mask
from strandline.analyses.strandseq.model.phasing import Snvs
from strandline.analyses.strandseq.model.quality import MOST_OFF_GRID
from strandline.analyses.strandseq.model.sample import Sample
from strandline.analyses.strandseq.model.units import block_units, watson_fractions
from strandline.analyses.strandseq.reading.conditions import Conditions
from strandline.analyses.strandseq.study import notices
from strandline.contract.errors import clipped
from strandline.contract.progress import report_progress
from strandline.results.manifest import Headline
from strandline.results.result import Result
from strandline.results.tables import Table

_ONLY_IF_FOUND = (
    "extra_copies",
    "complex_regions",
    "sce_hotspots",
    "centromere_switches",
    "end_switches",
    "inversion_ends",
)


@dataclass(frozen=True)
class Run:
    checked: list[Checked]
    samples: list[Sample]
    """Those of `checked` in which some cell passed."""
    rules: CallRules
    intervals: pd.DataFrame | None
    features: pd.DataFrame | None
    conditions: Conditions | None
    inversion_ends: dict[str, pd.DataFrame]
    """By sample; empty if the cells came as counts."""
    snvs: Snvs | None
    min_phase_posterior: float
    files: dict[str, Callable[[Path], None]]
    seed: int


def build_result(run: Run) -> Result:
    report_progress("Making the tables")
    parts: defaultdict[str, list[pd.DataFrame]] = defaultdict(list)
    analysed, names, posteriors = {sample.name: sample for sample in run.samples}, variants.event_names(), []
    for sample in run.samples:
        own_names = list(islice(names, len(sample.events)))
        posteriors.append(variants.posteriors_table(sample, own_names))
        for name, frame in _sample_tables(run, sample, own_names):
            parts[name].append(frame)
    for checked in run.checked:
        mask = analysed[checked.name].mask if checked.name in analysed else checked.mask
        parts["masked"].append(cells.masked_runs(checked, mask))
        parts["bins"].append(cells.bins_of(checked, mask))
    frames = {name: _joined(pieces) for name, pieces in parts.items()}
    everyone = _joined([cells.checked_cells(checked) for checked in run.checked])
    frames["cells"] = everyone.merge(frames["cells"], on=["sample", "cell"], how="left") if analysed else everyone
    phased = bool(analysed and frames["strand_states"]["phased"].any())
    if run.conditions:
        frames["cells"].insert(2, "group", np.array([*run.conditions.names, None], dtype=object)[run.conditions.group])
    if analysed:
        dropped_for = np.concatenate([checked.quality.background for checked in run.checked])
        frames["cells"]["alpha"] = np.fmax(frames["cells"]["alpha"].to_numpy(float), dropped_for)
        frames["cells"]["in_rates"] = exchanges.in_rates(frames["cells"])
        frames["sce_rates"] = exchanges.rates_table(frames["cells"], run.conditions)
        notices.about_limits(phased=phased)
    if run.snvs and analysed:
        notices.about_phasing(frames["phasing"], genotyped=run.snvs.genotyped)

    bins = run.checked[0].counts.bins
    counts = (block for checked in run.checked for block in count_blocks(checked, analysed.get(checked.name)))
    rows = {name: frame for name, frame in frames.items() if len(frame) or name not in _ONLY_IF_FOUND}
    content = {**rows, "counts": counts} | ({"posteriors": pa.concat_tables(posteriors)} if analysed else {})
    return Result.create(
        summary=_summary(run, frames),
        tables=[
            Table(
                name, about.title, about.description, content[name], about.columns, about.detail,
                group_rows=len(bins) if name == "counts" else 100_000, grouped_by="cell" if name == "counts" else None,
            )
            for name, about in TABLES.items()
            if name in content
        ],
        methods=_methods(run, frames.get("sce_rates"), phased=phased),
        details={
            "bin_size": bins.size,
            "chromosomes": list(zip(bins.chromosomes, bins.lengths.tolist(), strict=True)),
            "normalised": run.checked[0].counts.normalised,
            "ploidy": {sample.name: sample.copy_number.ploidy for sample in run.samples},
            "haploid": {sample.name: _single_copy(sample) for sample in run.samples},
            "min_posterior": run.rules.min_posterior,
        },
        files=run.files,
    )  # fmt: skip


def _single_copy(sample: Sample) -> list[str]:
    """The chromosomes of which a normal cell has one copy throughout."""
    coverage = sample.genome.coverage
    single = coverage.edges[:-1][coverage.whole & (coverage.ploidy == 1)]
    return list(coverage.bins.names(coverage.bins.chromosome[single]))


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)


def _sample_tables(run: Run, sample: Sample, names: list[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    events, calls = variants.found_tables(sample, names)
    sce, recurrent = exchanges.switches_table(sample, EXCHANGE), sample.strands.recurrent
    subclones, of_cell = variants.subclones_table(sample, events, run.seed)
    fitted = cells.fitted_cells(sample, sce, calls, of_cell)
    notices.about_sample(sample, fitted, named=len(run.checked) > 1)
    distinct = [sample.checked.counts.cells[cell] for cell in sample.distinct]
    on_arm = sample.mask[sample.everywhere.index] == Mask.ACROCENTRIC_ARM
    fractions = watson_fractions(sample.everywhere, distinct, on_arm).assign(sample=sample.name)
    yield from {
        "events": events,
        "sv_calls": calls,
        "cells": fitted,
        "subclones": subclones,
        "strand_states": cells.strand_states(sample),
        "sce": sce,
        "sce_hotspots": exchanges.hotspots_table(sample),
        "centromere_switches": exchanges.switches_table(sample, CENTROMERE),
        "end_switches": exchanges.switches_table(sample, END),
        "recurrent_switches": recurrent.assign(sample=sample.name)[["sample", *recurrent]],
        "arm_copies": cells.arm_copies(sample),
        "complex_regions": variants.complex_regions(sample, events),
        "extra_copies": variants.extra_copies(sample, events),
        "copy_number": cells.copy_numbers(sample),
        "watson_fractions": fractions,
    }.items()
    if sample.copy_number.ploidy != 2:
        links, _ = link_table(block_units(fractions, distinct), sample.name, max_q=None, seed=run.seed)
        yield "cosegregation", links[links["linked"]]
    if sample.name in run.inversion_ends:
        yield "inversion_ends", variants.ends_table(run.inversion_ends[sample.name], events)
    if run.features is not None:
        yield "sce_features", exchanges.features_table(sample, run.features, run.seed)
    if run.intervals is not None:
        yield from zip(
            ("interval_tests", "interval_calls"), variants.interval_tables(sample, run.intervals), strict=True
        )
    if sample.phase and run.snvs:
        tables = phase_tables(sample.name, sample.phase, run.snvs, sample.checked.counts.bins)
        yield from zip(("phasing", "snvs"), tables, strict=True)


def _summary(run: Run, frames: dict[str, pd.DataFrame]) -> list[Headline]:
    passed = int(frames["cells"]["pass"].sum())
    summary = [Headline("cells", "Cells", len(frames["cells"])), Headline("cells_passed", "Cells that passed", passed)]
    if not passed:
        return summary
    passing = frames["events"][frames["events"]["filter"] == PASS]
    ploidies = {sample.copy_number.ploidy for sample in run.samples}
    summary += [
        Headline("events", "Events that pass", len(passing), "The table of events also keeps the filtered ones."),
        Headline("candidates", "Of them, rare candidates", (passing["support"] == variants.CANDIDATE).sum()),
        Headline("subclones", "Subclones", (frames["subclones"]["cells"] > 0).sum()),
        Headline(
            "sces_per_cell",
            "SCEs per cell",
            frames["cells"]["sces"][frames["cells"]["in_rates"]].mean(),
            "Without switches at rearrangements, centromeres and ends, and cells whose strands are unclear.",
        ),
        Headline("ploidy", "Ploidy", ploidies.pop() if len(ploidies) == 1 else None, "The commonest copy number."),
    ]
    if len(run.samples) == 1 and run.samples[0].sex_chromosomes:
        summary.append(Headline("sex_chromosomes", "Sex chromosomes", run.samples[0].sex_chromosomes))
    if len(rates := frames["sce_rates"]) == 2 and "ratio" in rates:
        other = rates.iloc[1]
        about = f"95% interval {other['ratio_low']:.3g} to {other['ratio_high']:.3g}; P = {other['p']:.2g}."
        label = f"SCE rate, {clipped(other['group'], 24)} over {clipped(other['baseline'], 24)}"
        summary.append(Headline("sce_ratio", label, other["ratio"], about if pd.notna(other["p"]) else ""))
    if (phasing := frames.get("phasing")) is not None:
        share = phasing["phased"].sum() / (phasing["snvs"].sum() or np.nan)
        summary.append(Headline("phased_share", "Share of SNVs phased", share, "Of the heterozygous ones."))
    return summary


def _methods(run: Run, rates: pd.DataFrame | None, *, phased: bool) -> str:
    rules, size = run.rules, run.checked[0].counts.bins.size
    text = (
        f"Watson and Crick reads were counted in bins of {size / 1000:g} kb"
        + (" and normalised for each bin's depth. " if rules.normalised else ", without a normalisation track. ")
        + "Libraries with too few reads, without strand-specific reads, or of two cells were dropped. Counts were "
        "modelled as negative binomial with a depth, dispersion and background for each cell, widened for coverage "
        "drift, and strand states and sister-chromatid exchanges were inferred by Viterbi segmentation. Each "
        "chromosome and arm was tested for gain and loss in each cell. Other variants were found jointly "
        "across cells as "
        "intervals whose log-likelihood ratio, maximised over the fraction of carriers, reached "
        f"{rules.min_llr:g}; cells with a posterior probability of {rules.min_posterior:g} were called carriers. "
        "The ends of events and of calls have 95% credible intervals, from a hidden Markov model of each cell's drift."
    )
    if not np.isnan(run.checked[0].known.gc).all():
        text += " Each cell's depth was corrected for GC content by quadratic Poisson regression."
    if run.inversion_ends:
        text += " Exchanges and the ends of inversions were placed between single reads, with 95% credible intervals."
    if rates is not None and "ratio" in rates:
        text += (
            f" Rates of exchange per gigabase of DNA were compared with that of {rates['group'].iloc[0]} by "
            "negative-binomial regression, on replicate samples where there were any and otherwise on cells. "
            f"Libraries whose strands fitted no state over {MOST_OFF_GRID:.0%} of the genome were left out."
        )
    if run.features is not None:
        text += " Overlap of exchanges with features was compared with 1,000 circular shifts within chromosomes."
    if run.snvs:
        text += (
            " SNVs were genotyped from the pooled cells, phased together with the orientation of each WC "
            "segment, and reported at a "
            f"posterior probability of {run.min_phase_posterior:g}."
        )
    if phased:
        text += " Variants were assigned to a haplotype at a likelihood ratio of 100."
    if run.intervals is not None:
        text += " Given intervals were tested by likelihood ratio, with Benjamini-Hochberg correction."
    return text
