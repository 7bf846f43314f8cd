import numpy as np
import pandas as pd

from strandline.inputs.samples import Grouping
from strandline.inputs.study_design import StudyDesign


def replicates(groups, *, units=None, pairs=None, **covariates):
    groups = np.array(list(groups), int)
    frame = pd.DataFrame({name: list(values) for name, values in covariates.items()}, index=range(len(groups)))
    units = units and Grouping("donor", sorted(set(units)), np.array(list(units), int))
    replicate_of, full, null = StudyDesign(groups, units, frame, pairs, {}).replicates(groups == 0, groups == 1)
    assert (full[replicate_of[groups < 2], -1] == groups[groups < 2]).all()
    return replicate_of.tolist(), null.shape[1]


def test_samples_of_a_batch_stay_replicates_and_a_third_group_stays_out():
    assert replicates("0011201", batch="ababcab") == ([0, 1, 2, 3, -1, 4, 5], 2)


def test_a_donor_s_cells_in_one_group_are_one_replicate():
    assert replicates("000111", units="001223") == ([0, 0, 1, 2, 2, 3], 1)
    assert replicates("0010111", pairs="donor", donor="aaabbbb") == ([0, 0, 1, 2, 3, 3, 3], 2)


def test_one_shared_donor_does_not_make_a_study_paired():
    assert replicates("000111", pairs="donor", donor="abcade")[1] == 1


def test_plates_inside_donors_count_only_if_the_groups_differ_in_them():
    groups, units = "0" * 40 + "1" * 40, "".join(donor * 20 for donor in "0123")
    assert replicates(groups, units=units, plate="pq" * 40)[1] == 1
    assert replicates(groups, units=units, plate="ppppq" * 8 + "pqqqq" * 8)[1] == 2
