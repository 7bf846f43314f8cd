"""The `strandseq` run: read the inputs, analyse each sample apart, and report."""

from dataclasses import replace

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.calling.haplotags import haplotagged_files
from strandline.analyses.strandseq.calling.result import Run, build_result
from strandline.analyses.strandseq.inputs import (
    CallOptions,
    CellFiles,
    CellOptions,
    ComparisonOptions,
    PhaseOptions,
    Questions,
)
from strandline.analyses.strandseq.model.events import CallRules
from strandline.analyses.strandseq.model.refining import bins_to_read, inversion_ends, refined_switches
from strandline.analyses.strandseq.model.sample import Sample
from strandline.analyses.strandseq.reading.conditions import read_conditions
from strandline.analyses.strandseq.reading.reads import Counting, reads_in_bins
from strandline.analyses.strandseq.reading.regions import read_intervals
from strandline.analyses.strandseq.study import notices
from strandline.analyses.strandseq.study.fitting import Study
from strandline.contract.errors import InputError
from strandline.contract.file_jobs import map_files
from strandline.formats.alignments import Header
from strandline.results.result import Result

MAX_INTERVALS = 20_000


def run(
    files: CellFiles,
    questions: Questions,
    reading: CellOptions,
    calling: CallOptions,
    phasing: PhaseOptions,
    comparison: ComparisonOptions,
    seed: int,
) -> Result:
    if calling.haplotag and not files.variants:
        raise haplotags_need_variants()
    study = Study(files, reading, phasing)
    intervals = features = conditions = None
    if questions.intervals:
        intervals = read_intervals(questions.intervals, study.bins, "intervals", most=MAX_INTERVALS)
    if questions.features:
        features = read_intervals(questions.features, study.bins, "features")
    if questions.groups:
        conditions = read_conditions(questions.groups, study.samples, study.cells, study.file_names, comparison)

    rules = CallRules(calling.min_llr, calling.min_posterior)
    fitted = study.fit(rules)
    normalised = fitted.checked[0].counts.normalised
    notices.about_normalisation(normalised, has_track=study.has_track)
    samples, ends = list(fitted.samples), {}
    for at, sample in enumerate(samples if fitted.headers else ()):
        samples[at], ends[sample.name] = _with_single_reads(sample, fitted.headers[sample.name], study.counting)
    tagged = (
        haplotagged_files(samples, fitted.headers, study.counting, study.snvs)
        if calling.haplotag and study.snvs
        else ()
    )
    return build_result(
        Run(
            fitted.checked, samples, replace(rules, normalised=normalised or study.has_track), intervals, features,
            conditions, ends, study.snvs, phasing.min_phase_posterior, dict(tagged), seed,
        )
    )  # fmt: skip


def haplotags_need_variants() -> InputError:
    hint = "Give the donor's SNVs or a population's list of sites as the variants."
    return InputError(
        "Reads can be tagged only once SNVs are phased.", code="missing-input", field="variants", hint=hint
    )


def _with_single_reads(sample: Sample, headers: list[Header], counting: Counting) -> tuple[Sample, pd.DataFrame]:
    """Read the files again near each switch and each inversion's ends, and place them between reads."""
    wanted = np.zeros((len(sample.distinct), len(counting.bins)), dtype=bool)
    wanted[:, sample.genome.coverage.index] = bins_to_read(sample)
    cells = [(headers[cell], bins) for cell, bins in zip(sample.distinct, wanted, strict=True)]
    reads = list(map_files(reads_in_bins, cells, counting, stage="Placing breakpoints"))
    strands = replace(sample.strands, switches=refined_switches(sample, reads))
    return replace(sample, strands=strands), inversion_ends(sample, reads)
