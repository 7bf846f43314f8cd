import numpy as np
import pandas as pd
import pytest

import strandline
from strandline.analyses.splicing.model import sites
from strandline.analyses.splicing.model.cases import cases_of, credible_interval
from strandline.analyses.splicing.quantify.stored import stored_event
from strandline.analyses.splicing.quantify.tracks import event_locus
from tests.analyses.splicing.helpers import gtf_lines, star_lines, tree_of
from tests.oracles.splicing import event_ids, introns_of
from tests.support import written


def tangle(seed):
    """Transcripts that draw on few splice sites, and most of their introns with some that are unannotated."""
    rng = np.random.default_rng(seed)
    slots = 100 * np.arange(1, 8)
    transcripts = [
        [(int(at + rng.choice([0, 0, 6])), int(at + rng.choice([40, 40, 52]))) for at in slots[rng.random(7) < 0.55]]
        for _ in range(7)
    ]
    introns = sorted(set().union(*map(introns_of, transcripts)))
    starts, ends = slots[:, None] + [41, 53, 70], slots[:, None] + [-1, 5, -12]
    noise = {
        (int(a), int(b))
        for a, b in zip(rng.choice(starts.ravel(), 30), rng.choice(ends.ravel(), 30), strict=True)
        if a < b
    }
    return transcripts, {intron for intron in introns if rng.random() < 0.9} | noise


@pytest.mark.parametrize("seed", range(12))
def test_events_equal_those_of_plain_loops(tmp_path, seed):
    (transcripts, junctions), strand, limit = tangle(seed), "+-"[seed % 2], (100, 20, 0)[seed % 3]
    result = strandline.splicing(
        written(tmp_path, star_lines(dict.fromkeys(junctions, 10), strand=strand), "a.SJ.out.tab"),
        written(tmp_path, gtf_lines(transcripts, strand=strand), "genes.gtf"),
        max_de_novo_exon_length=limit,
        cases="outrigger",
    )
    expected = event_ids(junctions, transcripts, strand, limit)
    assert len(result.events) == len(expected) > 0
    assert dict(zip(result.events.event, result.events.type, strict=True)) == expected
    if seed < 4:
        for event in result.events.event:
            assert len(event_locus(result, stored_event(result, event)).models) == 2
        assert_exons_touch_their_junctions(tree_of(result, tmp_path), expected)


def assert_exons_touch_their_junctions(tree, events):
    for kind in set(events.values()):
        rows = pd.read_csv(tree / "index" / kind.lower() / "events.csv")
        assert set(rows.event_id) == {event for event in events if events[event] == kind}
        for junction in rows.filter(regex=r"^junction\d\d"):
            before, intron, after = (
                rows[name].str.extract(r":(\d+)-(\d+):").astype(int)
                for name in (f"exon{junction[-2]}", junction, f"exon{junction[-1]}")
            )
            lower, upper = (before, after) if rows.strand[0] == "+" else (after, before)
            assert (lower[1] + 1 == intron[0]).all()
            assert (upper[0] - 1 == intron[1]).all()


def test_a_runaway_locus_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr(sites, "MAX_LOCUS_PAIRS", 1000)
    junctions = written(tmp_path, star_lines({(start, 900): 10 for start in range(201, 260)}), "a.SJ.out.tab")
    with pytest.raises(strandline.InputError, match=r"c:900.*runaway-locus"):
        strandline.splicing(junctions, written(tmp_path, gtf_lines([[(101, 200), (901, 990)]]), "genes.gtf"))


@pytest.mark.parametrize(("high", "measured"), [(109, True), (110, False)])
def test_uneven_coverage_is_strict(high, measured):
    assert cases_of(np.array([[20, 20, 10, high, 0, 0]]), np.array([[False, True]]), 10, 10)[1].item() == measured


def test_intervals_equal_published_beta_quantiles():
    lower, upper = credible_interval(np.array([20.0, 10, 0, 10]), np.array([20.0, 30, 10, 0]))
    np.testing.assert_allclose(lower, [0.349604, 0.601694, 0.782804, 0], atol=1e-5)
    np.testing.assert_allclose(upper, [0.650396, 0.863607, 1, 1 - 0.782804], atol=1e-5)
