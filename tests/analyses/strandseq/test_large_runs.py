"""What only matters in runs of many cells: threads, the quick writer of counts, libraries sequenced twice."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import strandline
from strandline.analyses.strandseq.model.bins import Bins
from strandline.analyses.strandseq.model.likelihood import Evidence, remove_bins, running_totals
from strandline.analyses.strandseq.model.masks import pseudoautosomal
from strandline.analyses.strandseq.simulate.cells import Experiment, Variant
from strandline.formats.tables import columns
from strandline.results.paging import page
from strandline.results.tsv import table_as_tsv
from tests.analyses.strandseq.helpers import MB, counts_of, genome, passing, table_file
from tests.support import codes

pytestmark = pytest.mark.xdist_group("strandseq")


@pytest.fixture(scope="module")
def counts():
    return counts_of(Experiment(genome(16, 50), 18, [Variant("chr1", 10 * MB, 13 * MB, "del_h1", range(8))]))


def test_threads_change_no_table(counts, tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "BLOCK_BYTES", 200_000)
    path = table_file(tmp_path, counts.sample(frac=1, random_state=1))
    one, two = (strandline.strandseq(path, threads=threads) for threads in (1, 2))
    assert all(one.arrow(name).equals(two.arrow(name)) for name in ("counts", "sv_calls", "strand_states", "cells"))


@pytest.mark.parametrize("scale", [1, 1.37])
def test_counts_are_written_as_any_table_is(counts, tmp_path, scale):
    some = counts[counts.chrom.isin(["chr1", "chr2"]) & (counts.cell < "cell07")]
    odd = some.replace({"cell": {"cell01": "=SUM(A1)", "cell02": 'a "b"\tc'}})
    odd = odd.assign(sample=np.where(some.cell < "cell04", "one", "two"), c=odd.c * scale)
    result = strandline.strandseq(odd)
    result.export("counts.tsv", tmp_path / "counts.tsv")
    assert (tmp_path / "counts.tsv").read_bytes() == b"".join(table_as_tsv(result, "counts"))
    assert result.arrow("counts").schema.field("cell").type == pa.string()
    assert page(result, "counts", filters={"cell": "cell03"}, sort="w").total == 1000


def test_a_library_sequenced_twice_counts_once(counts):
    rng = np.random.default_rng(1)
    first, second = (
        counts.assign(cell=counts.cell + run, c=rng.binomial(counts.c, caught), w=rng.binomial(counts.w, caught))
        for run, caught in (("a", 0.6), ("b", 0.9))
    )
    deeper, both = strandline.strandseq(second), strandline.strandseq(pd.concat([first, second]))
    assert "copied-cells" in codes(both) - codes(deeper)
    assert both.cells.set_index("cell").copy_of.dropna().to_dict() == {
        f"{cell}a": f"{cell}b" for cell in counts.cell.unique()
    }
    assert list(passing(both).llr) == list(passing(deeper).llr)


def test_cells_that_share_strands_and_bias_are_not_copies():
    rng = np.random.default_rng(1)
    bins = Bins.tiling(genome(8, 50), 100_000)
    depth, share = 30 * rng.lognormal(0, 0.5, len(bins)), np.where(bins.chromosome % 2, 0.5, 0.97)
    cells = [
        bins.frame().assign(cell=f"cell{at}", w=rng.poisson(depth * share), c=rng.poisson(depth * (1 - share)))
        for at in range(6)
    ]
    assert strandline.strandseq(pd.concat(cells)).cells.copy_of.isna().all()


@pytest.mark.parametrize(
    ("length", "first_own", "last_own"),
    [(156_040_895, 2.8, 155.6), (155_270_560, 2.7, 154.8), (154_259_566, 2.4, 153.8)],
)
def test_both_tips_of_x_are_pseudoautosomal(length, first_own, last_own):
    bins = Bins.tiling({"chr8": length, "chrX": length}, 100_000)
    shared = pseudoautosomal(bins)
    own = bins.start[~shared & (bins.chromosome == 1)] / MB
    assert (own.min(), own.max()) == (first_own, last_own)
    assert not shared[bins.chromosome == 0].any()


def test_running_totals_follow_the_bins_that_are_left():
    rng = np.random.default_rng(1)
    w, c = rng.poisson(9, (2, 3, 30)).astype(np.float32)
    exposure, level, by_gc = rng.random(30), rng.integers(0, 4, 30), rng.random((3, 4))
    evidence = Evidence(
        np.empty((3, 21, 3)),
        np.empty((3, 21), np.float32),
        np.zeros((0, 4), int),
        np.zeros((3, 6)),
        np.zeros((3, 3, 15)),
        0.1,
    )
    running_totals(w, c, exposure, level, by_gc, 5, evidence)
    remove_bins(evidence.sums, np.array([1]), 4, 9)
    per_bin = np.stack([w, c, by_gc[:, level] * exposure], axis=2)[:, 5:25]
    per_bin[1, 4:9] = 0
    assert np.diff(evidence.sums, axis=1) == pytest.approx(per_bin)


def test_keeping_what_most_cells_lost_is_no_wave():
    lost = Variant("chr1", 20 * MB, 26 * MB, "del_hom", range(17))
    result = strandline.strandseq(counts_of(Experiment(genome(4, 60), 20, [lost])))
    assert not result.cells.wavy.any()
