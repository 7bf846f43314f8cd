"""`haplotype-populations`, against exact answers."""

from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from scipy import stats
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

import strandline
from strandline.analyses.haplotypes.model.diversity.distances import neighbour_joining, principal_coordinates
from strandline.analyses.haplotypes.model.diversity.neutrality import SAMPLES, neutral_homozygosities
from tests.support import codes, written


def compared(folder, rows, **options):
    lines = [f"p{number}\t" + "\t".join(row.split()) + "\n" for number, row in enumerate(rows)]
    table = written(folder, "id\tpopulation\tA_1\tA_2\n" + "".join(lines))
    return strandline.haplotype_populations(table, threads=1, **options)


def test_neutral_samples_are_the_cycles_of_random_permutations():
    def cycle_lengths(permutation):
        left = set(permutation)
        while left:
            at, length = min(left), 0
            while at in left:
                left.remove(at)
                at, length = permutation[at], length + 1
            yield length

    cycles = (list(cycle_lengths(one)) for one in permutations(range(8)))
    exact = Counter(sum(length**2 for length in lengths) for lengths in cycles if len(lengths) == 3)
    drawn = Counter(np.rint(64 * neutral_homozygosities(8, 3, np.random.default_rng(1))).astype(int).tolist())
    assert drawn.keys() == exact.keys()
    assert (
        stats.chisquare([drawn[key] for key in exact], [SAMPLES * n / exact.total() for n in exact.values()]).pvalue
        > 0.01
    )


@pytest.mark.parametrize("leaves", [3, 4, 9])
def test_the_tree_and_the_map_give_back_exact_distances(leaves):
    def paths(parents, lengths):
        branches = np.zeros((len(parents),) * 2)
        branches[np.arange(len(parents) - 1), parents[:-1]] = lengths[:-1] + 1e-7
        return shortest_path(branches, directed=False)[:leaves, :leaves]

    rng, parents, free = np.random.default_rng(leaves), np.full(2 * leaves - 1, -1), list(range(leaves))
    for node in range(leaves, 2 * leaves - 1):
        parents[[free.pop(rng.integers(len(free))) for _ in range(2)]] = node
        free.append(node)
    distances = paths(parents, rng.random(len(parents)))
    np.testing.assert_allclose(paths(*neighbour_joining(distances)), distances, atol=1e-5)
    squared = cdist(*[rng.random((leaves, 2))] * 2, "sqeuclidean")
    coordinates, shares = principal_coordinates(squared)
    np.testing.assert_allclose(cdist(coordinates, coordinates, "sqeuclidean"), squared, atol=1e-9)
    assert shares.sum() == pytest.approx(1)


def test_fixed_differences_and_their_exact_p(tmp_path):
    result = compared(tmp_path, ["x 01:01 01:01"] * 3 + ["y 02:01 02:01"] * 3, permutations=20_000)
    # Two of the 20 ways to choose three of six people are as extreme.
    assert result.fst.iloc[0].tolist()[2:4] == [pytest.approx(1), pytest.approx(0.1, abs=0.01)]
    assert [word in result.manifest.methods for word in ("theta", "tree", "neutrality")] == [True, False, False]


def test_ambiguous_typings_are_shared_out_and_widen_the_interval(tmp_path):
    rows = ["x 01:01 02:01"] * 6 + ["x 01:01 02:05"] * 2 + ["x 01:01 02:01/02:05"] * 4 + ["x NA NA"]
    result = compared(tmp_path, rows)
    found = result.allele_frequencies.set_index("allele")
    assert found.copies.to_dict() == pytest.approx({"01:01": 12, "02:01": 9, "02:05": 3})
    assert found.lower["02:05"] == pytest.approx(stats.binomtest(2, 24).proportion_ci().low)
    assert found.upper["02:05"] == pytest.approx(stats.binomtest(6, 24).proportion_ci().high)
    assert result.neutrality.note.item() == "Not tested: too many ambiguous typings."
    assert "one-population" in codes(result)


def test_a_counted_row_stands_for_its_people(tmp_path):
    rows = {"x 01:01 02:01": 7, "x 03:01 03:01": 2, "y 01:01 03:01": 5, "y 02:01 02:01": 4}
    counted = "population A_1 A_2 count\n" + "".join(f"{row} {count}\n" for row, count in rows.items())
    one, other = (
        compared(tmp_path, Counter(rows).elements()),
        strandline.haplotype_populations(written(tmp_path, counted)),
    )
    assert all(one.table(name).equals(other.table(name)) for name in one.tables)


def test_a_tree_of_noise_says_so_and_keeps_odd_names(tmp_path):
    rows = [
        f"{name} {pair}" for name in ("d'Oc", "a(b)", "c") for pair in ("01:01 02:01", "02:01 03:01", "01:01 01:01")
    ]
    result = compared(tmp_path, rows)
    assert "no more than by chance" in result.figure("population_tree").layout.title.text
    assert (
        result.export("tree.nwk", tmp_path / "tree").read_text()
        == "('c':0.000000,('d''Oc':0.000000,'a(b)':0.000000):0.000000);\n"
    )
