"""Which sets of cells are subclones."""

import numpy as np
import pytest

import strandline
from strandline.analyses.strandseq.model.subclones import find_subclones, most_by_chance
from strandline.analyses.strandseq.simulate.cells import REAL_DRIFT, Experiment, Variant
from tests.analyses.strandseq.helpers import MB, counts_of, genome, passing

pytestmark = pytest.mark.xdist_group("strandseq")


def tree_of(members, *, against=12.0, weak=(), poor=()):
    """Of 40 cells. `members` are each event's carriers, and `against` is each other cell's evidence. A `weak` event
    has a fifth of a vote."""
    carries = np.array([np.isin(np.arange(40), cells) for cells in members])
    fractions = carries.mean(axis=1).clip(max=0.98)
    alone = np.where(np.isin(np.arange(len(members)), weak), 0.2, 1)
    return find_subclones(np.where(carries, 12.0, -against), fractions, alone, np.isin(np.arange(40), poor), 1)


def with_many_losses(clone, mb):
    lengths = genome(12, 90)
    losses = [
        Variant(chrom, at * MB, (at + mb) * MB, "del_h1", range(clone)) for chrom in lengths for at in (5, 35, 65)
    ]
    return strandline.strandseq(counts_of(Experiment(lengths, 24, losses, bin_size=200_000, drift=REAL_DRIFT)))


def test_subclones_nest_and_ignore_what_contradicts_the_tree():
    tree = tree_of([range(5, 12), range(20), range(1, 20), range(25, 35), [3, 9, 21, 27, 38, 39], range(40)])
    assert (tree.parents, tree.markers) == ([-1, 0, 0, 1], [[], [1, 2], [3], [0]])
    assert tree.support[1] == pytest.approx(1 - (4 / 6) ** 6, abs=0.15)
    assert tree.of_cell[[2, 7, 22, 30]].tolist() == [1, 3, 0, 2]


@pytest.mark.parametrize(("parent", "child"), [(36, 28), (12, 9)])
def test_a_clone_with_most_of_its_parent_s_cells_is_one_of_its_own(parent, child):
    tree = tree_of([range(parent), range(child)] * 2)
    assert np.bincount(tree.of_cell).tolist() == [40 - parent, parent - child, child]


@pytest.mark.parametrize(("doubt", "subclones"), [({}, 1), ({"against": 4.0}, 0), ({"poor": [38, 39]}, 0)])
def test_a_variant_in_nearly_all_cells_marks_them_only_if_good_cells_clearly_lack_it(doubt, subclones):
    assert len(tree_of([range(36)], **doubt).parents) == 1 + subclones


def test_poor_cells_that_lack_several_markers_set_their_clone_apart():
    assert np.bincount(tree_of([range(25)] * 3, poor=range(25, 40)).of_cell).tolist() == [15, 25]


def test_cells_that_have_each_lost_a_marker_again_stay_in_their_clone():
    tree = tree_of([range(24), *(np.delete(range(24), range(at, at + 4)) for at in (0, 4, 8))])
    assert np.bincount(tree.of_cell).tolist() == [16, 24]


def test_two_branches_that_share_out_their_trunk_are_both_subclones_beside_normal_cells():
    tree = tree_of([range(30), range(18), range(18, 30)] * 3)
    assert (tree.parents, np.bincount(tree.of_cell).tolist()) == ([-1, 0, 1, 1], [10, 0, 18, 12])


def test_founders_with_one_marker_are_not_taken_for_normal_cells():
    tree = tree_of([range(25)] * 3 + [range(30)])
    assert (tree.parents, np.bincount(tree.of_cell).tolist()) == ([-1, 0, 1], [10, 5, 25])


@pytest.mark.parametrize(
    ("carriers", "places", "most"),
    [([3], 23, 0), ([10] * 9, 23, 0), ([4, 4, 4], 23, 0), ([8, 10], 3, 0), ([1] * 9 + [2] * 4 + [3, 12], 23, 3)],
)
def test_clones_do_not_count_as_missegregation(carriers, places, most):
    assert most_by_chance(carriers, places, 50) == most


@pytest.mark.parametrize(("cells", "rate"), [(20, 0.05), (80, 0.003), (80, 0.03), (1000, 0.03), (100, 0.2)])
@pytest.mark.parametrize("places", [5, 23])
def test_random_losses_exceed_chance_about_as_seldom_as_stated(cells, rate, places):
    samples = np.random.default_rng(cells).binomial(cells, rate, (1000, places))
    beyond = [most_by_chance(lost[lost > 0], places, cells) < lost.max() for lost in samples if lost.any()]
    assert np.mean(beyond) < 0.02


def test_chromosomes_that_a_few_unrelated_cells_have_lost_do_not_outvote_a_clone():
    tree = tree_of([range(15), [0, 20, 21], [1, 2, 22], [3, 23, 24]], weak=range(1, 4))
    assert tree.markers == [[], [0]]


def test_a_small_clone_with_two_trisomies_outvotes_one_chromosome_that_many_have_lost():
    tree = tree_of([[0, 1, *range(20, 29)], range(3), range(3)], weak=range(3))
    assert [1, 2] in tree.markers


def test_isochromosomes_make_no_cell_wavy():
    variants = [
        Variant(chrom, start * MB, end * MB, status, range(12))
        for chrom in genome(3, 60)
        for start, end, status in ((0, 30, "del_h1"), (30, 60, "idup_h1"))
    ]
    experiment = Experiment(genome(20, 60), 30, variants, bin_size=200_000, drift=REAL_DRIFT)
    result = strandline.strandseq(counts_of(experiment))
    assert (result.cells.wavy.sum(), result.subclones.cells.tolist()) == (0, [18, 12])


@pytest.mark.parametrize("clone", [12, 18])
def test_a_clone_that_has_lost_a_quarter_of_its_genome_in_pieces_makes_no_cell_wavy(clone):
    result = with_many_losses(clone, 7)
    assert not result.cells.wavy.any()
    assert (len(passing(result)), result.subclones.cells.tolist()) == (36, [24 - clone, clone])


def test_losses_that_make_their_clone_wavy_pass_by_its_strands():
    result = with_many_losses(8, 12)
    assert result.cells.wavy[:8].any()
    assert len(passing(result)) >= 34


def test_cells_whose_exchange_hides_an_inversion_are_not_set_apart_from_its_clone():
    hits = (("chr1", 30, "del_h1"), ("chr2", 21, "inv_h1"), ("chr3", 22, "inv_h1"), ("chr4", 26, "inv_h1"))
    variants = [Variant(chrom, 20 * MB, end * MB, status, range(36)) for chrom, end, status in hits]
    noise = {"bin_size": 200_000, "drift": REAL_DRIFT, "exchanges_per_mb": 0.012, "seed": 18}
    result = strandline.strandseq(counts_of(Experiment(genome(8, 60), 40, variants, **noise)))
    assert passing(result).carriers.min() == 34
    assert result.subclones.cells.tolist() == [4, 36]


def test_small_groups_that_each_share_one_cell_with_a_clone_do_not_outvote_it():
    crossing = [[cell, 20 + cell, 30 + cell] for cell in range(3) for _ in range(2)]
    tree = tree_of([range(8), range(8), *crossing])
    assert list(np.flatnonzero(tree.of_cell == 1)) == list(range(8))
    # The chance that a resampling of eight events draws either of two.
    assert tree.support[1] == pytest.approx(1 - (6 / 8) ** 8, abs=0.03)
