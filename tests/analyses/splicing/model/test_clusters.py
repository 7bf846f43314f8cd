import numpy as np
import pandas as pd
import pytest

from strandline.analyses.splicing.model.changes import cluster_changes
from strandline.analyses.splicing.model.clusters import NOVELTIES, find_clusters, novelties
from strandline.analyses.splicing.model.sites import MINUS, PLUS, Intervals
from strandline.genome.positions import pack
from tests.oracles.splicing import intron_clusters


@pytest.mark.parametrize("seed", range(8))
def test_clusters_equal_those_of_plain_loops(seed):
    rng = np.random.default_rng(seed)
    left = 1000 * rng.integers(1, 90, 120)
    junctions = Intervals(left, left + 1000 * rng.choice([1, 2, 3, 4, 120], 120) - 100)
    reads = rng.lognormal(3, 3, len(junctions)).astype(int)
    found, introns = find_clusters(junctions, reads), list(zip(junctions.left, junctions.right, strict=True))
    clusters = {frozenset(introns[at] for at in found.junction[found.cluster == n]) for n in range(len(found))}
    assert clusters == intron_clusters(dict(zip(introns, reads, strict=True)))
    assert (np.diff(found.junction[found.starts]) > 0).all()


@pytest.mark.parametrize(
    ("strand", "sites"), [(PLUS, ["new donor", "new acceptor"]), (MINUS, ["new acceptor", "new donor"])]
)
def test_a_donor_is_on_the_right_of_the_minus_strand(strand, sites):
    def at(*positions):
        return pack(0, np.array(positions), strand)

    found = novelties(at(10, 10, 11, 10, 11), at(20, 40, 20, 21, 21), Intervals(at(10, 30), at(20, 40)))
    assert [NOVELTIES[code] for code in found] == ["annotated", "new pairing", *sites, "both new"]


def test_simes_combines_the_introns_that_were_tested():
    p, moved = [0.03, 0.02, 0.9, np.nan, 0.01, 0.01, np.nan], [0.1, -0.3, 0.2, 0, -0.2, 0.2, 0]
    rows = cluster_changes(
        pd.DataFrame({"feature": range(7), "p": p, "delta_psi": moved}), np.repeat([0, 1, 2], [4, 2, 1])
    )
    np.testing.assert_allclose(rows[["feature", "p", "q"]], [[1, 0.045, 0.045], [5, 0.01, 0.02], [6, np.nan, np.nan]])
