"""The `strandseq` run: read the inputs, analyse each sample apart, and report."""

from itertools import groupby

import numpy as np

from strandline.analyses.strandseq.calling.result import Run, build_result
from strandline.analyses.strandseq.inputs import CallOptions, CellFiles, CellOptions, Intervals, PhaseOptions
from strandline.analyses.strandseq.model.events import CallRules
from strandline.analyses.strandseq.model.sample import Sample, analyse_sample, check_sample
from strandline.analyses.strandseq.reading.states import given_states
from strandline.analyses.strandseq.reading.track import read_track
from strandline.analyses.strandseq.study import notices
from strandline.analyses.strandseq.study.fitting import load, read_intervals, states_by_sample
from strandline.results.result import Result


def run(
    files: CellFiles,
    tested: Intervals | None,
    reading: CellOptions,
    calling: CallOptions,
    phasing: PhaseOptions,
    seed: int,
) -> Result:
    track = read_track(files.track.source) if files.track else None
    states = given_states(files.states) if files.states else None
    counts, prior, snvs, alleles = load(files, reading, phasing, track)
    intervals = read_intervals(tested, counts.bins, "intervals") if tested else None
    rules = CallRules(calling.min_llr, calling.min_posterior, normalised=counts.normalised or track is not None)
    notices.about_normalisation(counts.normalised, has_track=track is not None)

    members = [np.array(list(cells)) for _, cells in groupby(range(len(counts.cells)), counts.samples.__getitem__)]
    checked = [check_sample(counts.of_cells(cells), prior, min_reads=reading.min_reads) for cells in members]
    notices.about_failed_cells(checked, reading.min_reads, counted_here=bool(alleles))
    given = (
        states_by_sample(states, checked)
        if states is not None and any(len(sample.passed) for sample in checked)
        else {}
    )
    samples: list[Sample] = []
    for cells, sample in zip(members, checked, strict=True):
        if len(sample.passed):
            seen = [alleles[cell] for cell in cells] if snvs else None
            samples.append(analyse_sample(sample, rules, states=given.get(sample.name), snvs=snvs, alleles=seen))
    return build_result(Run(checked, samples, rules, intervals, snvs, phasing.min_phase_posterior, seed))
