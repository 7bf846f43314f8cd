import numpy as np
import pandas as pd
import pytest

from strandline.contract.errors import InputError
from strandline.contract.notices import collect_notices
from strandline.inputs.samples import Found, Mismatch, Role, Unlisted, group_role, match_samples
from strandline.inputs.sheet import Sheet, SheetOptions
from strandline.inputs.study_design import study_design

SHEET = pd.DataFrame(
    {
        "sample": ["s4", "s1", "s2", "s3", "s5"],
        "group": ["B", "A", "A", "", "C"],
        "donor": ["d1", "d1", "d2", "d2", "d3"],
        "age": [4, 1, 2, 3, 5],
    }
)
KEPT, DROPPED, ABSENT = (Mismatch(code, "{count}: {names}") for code in ("kept", "dropped", "absent"))


def matched(found, sheet=SHEET, *, keep=None, **unlisted):
    with collect_notices() as notices:
        rule = Unlisted(kept=KEPT, dropped=DROPPED, **unlisted)
        samples = match_samples(found, Sheet(loaded=sheet), SheetOptions(keep=keep), unlisted=rule, absent=ABSENT)
    return samples, {notice.code: notice.message for notice in notices}


def test_unlisted_samples_are_kept_and_filtered_ones_go_in_silence():
    samples, notices = matched(Found(["s1", "x", "s2", "s4"]), keep=["age!=2"])
    groups = samples.groups(group_role(None))
    assert (samples.names, list(samples.source_of)) == (["s1", "x", "s4"], [0, 1, -1, 2])
    assert (groups.order, list(groups.labels)) == (["B", "A"], ["A", "", "B"])
    assert (notices["kept"], notices["absent"]) == ("1 sample: x", "2 samples: s3 and s5")


def test_a_row_without_the_needed_value_counts_as_none():
    samples, notices = matched(Found(["s1", "x", "s3"]), drop=True, needs=group_role(None))
    assert (samples.names, notices["dropped"]) == (["s1"], "2 samples: x and s3")


def test_a_file_takes_its_rows_id_unless_it_shares_it_or_another_sample_has_it():
    names = ["s1.sorted", "s2_a", "s2_b", "s3", "s3_old"]
    samples, _ = matched(Found(names, [[f"{name}.bam"] for name in names]))
    assert (samples.names, list(samples.rows)) == (["s1", *names[1:]], [1, 2, 2, 3, -1])


def test_a_pool_has_only_the_values_that_its_members_share():
    samples, _ = matched(Found(["s1", "s2", "s3", "s4", "s5"]))
    donors, groups = samples.groups(Role("pool_by", "donor")), samples.groups(group_role(None))
    pools = samples.pooled(donors)
    assert list(pools.groups(group_role(None)).labels) == ["", "", "C"]
    assert list(pools.numbers("age", field="along")) == [2.5, 2.5, 5]
    assert samples.pooled(donors, within=groups).names == ["d1 / B", "d1 / A", "d2 / A", "d2", "d3 / C"]


def designed(adjust_for=None, **columns):
    count = len(next(iter(columns.values())))
    sheet = pd.DataFrame({"sample": [f"s{at}" for at in range(count)]} | {k: list(v) for k, v in columns.items()})
    samples, _ = matched(Found(list(sheet["sample"])), sheet)
    return study_design(samples, np.repeat([0, 1], count // 2), adjust_for)


def test_nested_donors_are_the_replicates_and_crossing_batches_a_covariate():
    design = designed(Donor_ID="aaaabbbbccccdddd", plate="1122334455667788", batch="12" * 8)
    assert (design.units.column, design.units.order, list(design.covariates)) == ("Donor_ID", [*"abcd"], ["batch"])


def test_crossing_patients_are_pairs_and_none_turns_that_off():
    assert designed(patient="123123").pairs == "patient"
    assert designed(patient="123456").covariates.empty
    design = designed(["none", "age"], patient="123123", age="159268")
    assert design.covariates.to_dict("list") == {"age": [1, 5, 9, 2, 6, 8]}


@pytest.mark.parametrize(("adjust_for", "columns"), [(None, {"batch": "aaabbb"}), (["dose"], {"dose": "111222"})])
def test_a_column_that_determines_the_group_is_refused(adjust_for, columns):
    with pytest.raises(InputError, match="confounded"):
        designed(adjust_for, **columns)


def test_numbers_that_only_count_off_lanes_or_litters_are_names():
    assert designed(["litter"], litter="112233445566").units.order == [*"123456"]
    assert list(designed(["lane"], lane="012012").covariates["lane"]) == [*"012012"]
    assert list(designed(["dose"], dose="124124").covariates["dose"]) == [1, 2, 4, 1, 2, 4]


def test_a_column_that_marks_only_some_samples_is_allowed_for():
    design = designed(["frozen"], frozen=["yes", "", "", "yes", "yes", ""])
    assert list(design.covariates["frozen"] == "yes") == [True, False, False, True, True, False]


@pytest.mark.parametrize("count", [8, 60])
def test_only_a_column_that_explains_the_data_is_asked_about(count):
    rng = np.random.default_rng(1)
    lane = np.arange(count) % 2
    design = designed(lane=lane, sex=np.arange(count) // 2 % 2)
    noise = rng.normal(size=(300, count)) + rng.normal(size=(300, 1)) * design.groups
    design.ask_about_others(noise, what="Psi")
    with pytest.raises(InputError) as raised:
        design.ask_about_others(noise + rng.normal(size=(300, 1)) * lane, what="Psi")
    assert raised.value.choices == ["lane", "none"]


@pytest.mark.parametrize("unknown", ["<NA>", "#DIV/0!", "#N/A", "NA", "NULL"])
def test_a_missing_value_is_no_group(unknown):
    samples, _ = matched(Found(["a", "b", "c"]), pd.DataFrame({"id": [*"abc"], "group": ["none", unknown, "-"]}))
    assert list(samples.groups(group_role(None)).labels) == ["none", "", "-"]


def test_repeated_whole_numbers_with_gaps_are_names_unless_the_column_is_a_quantity():
    numbers = [101, 102, 205] * 4
    assert list(designed(["run"], run=numbers).covariates["run"]) == list(map(str, numbers))
    for name in ("age", "AgeYears", "age_at_death", "weight (g)"):
        assert list(designed([name], **{name: numbers}).covariates[name]) == numbers
    litters = np.repeat([101, 102, 205, 207], 3)
    with pytest.raises(InputError, match="names or measurements"):
        designed(["cage"], cage=litters)
    assert list(designed(["height"], height=litters, donor="aaabbbcccddd").covariates["height"]) == list(litters)


@pytest.mark.parametrize("written", ["{}", "{}.0"])
@pytest.mark.parametrize("rows", [np.tile(range(25), 2), np.r_[:25, 5:25, 0], np.r_[:8, 2:6]])
def test_many_repeated_whole_numbers_or_incomplete_pairs_of_them_are_a_question(rows, written):
    numbers = [written.format(101 + 7 * row) for row in rows]
    with pytest.raises(InputError, match="names or measurements"):
        designed(["volunteer"], volunteer=numbers)
    assert designed(["volunteer"], volunteer=[f"A{one}" for one in numbers]).covariates["volunteer"][0][0] == "A"
    assert designed(["mass (g)"], **{"mass (g)": numbers}).covariates["mass (g)"][1] == 108


def test_whole_numbers_that_seldom_repeat_or_are_too_many_for_names_are_measurements():
    for numbers in ([170, 158, 170, 181, 164, 175], np.tile(np.arange(600) * 3, 2)):
        assert list(designed(["size"], size=numbers).covariates["size"]) == list(numbers)


def test_paired_donors_on_plates_of_one_group_are_a_question():
    columns = {"donor": "abcdabcd", "plate": "ppqqrrss"}
    with pytest.raises(InputError, match="shared-batches") as asked:
        designed(**columns)
    assert asked.value.choices == ["none,plate", "none,donor"]
    by_plate, by_donor = (designed(answer.split(","), **columns) for answer in asked.value.choices)
    assert (by_plate.units.order, by_plate.pairs, by_donor.units, by_donor.pairs) == ([*"pqrs"], None, None, "donor")
    assert designed(donor="aabbaabb", plate="ppqqrrss").pairs == "donor"
