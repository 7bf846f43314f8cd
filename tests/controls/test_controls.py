"""The quick, seeded version of every control."""

import pytest

from strandline import catalog
from tests.controls.harness import all_controls, at_least, at_most
from tests.controls.table import key, read_rows

CONTROLS = all_controls()
MAKE_NO_CLAIM = {
    "modality-simulation": "It scores methods against the truth that it made.",
    "tss-simulation": "It scores callers against the truth that it made.",
    "tss-classify": "It describes the sites that it is given.",
}


@pytest.mark.parametrize("control", CONTROLS, ids=lambda control: control.name)
def test_control_holds(control):
    for share, (count, total) in control.run(control.quick).items():
        bounds = control.expects[share]
        assert bounds.are_plausible(count, total), f"{share}: {count} of {total}, but it must be {bounds}"
        assert bounds.could_fail(total), f"{share}: no count out of {total} would fail, so raise `quick`"


@pytest.mark.parametrize("name", [name for name in catalog.NAMES if name not in MAKE_NO_CLAIM])
def test_an_analysis_that_calls_tests_or_gives_intervals_has_a_control(name):
    assert name in {control.analysis for control in CONTROLS}


@pytest.mark.parametrize("name", catalog.NAMES)
def test_the_manual_has_every_control(name):
    declared = {key(control, share) for control in CONTROLS if control.analysis == name for share in control.expects}
    assert {row for row in read_rows() if row[0] == name} == declared, f"run: make controls ARGS={name}:"


@pytest.mark.parametrize(
    ("bounds", "count", "total", "plausible"),
    [
        (at_most(0.05), 60, 1_000, True),
        (at_most(0.05), 70, 1_000, False),
        (at_most(0), 1, 1_000, False),
        (at_least(0.9), 8, 10, True),
        (at_least(0.9), 5, 10, False),
        (at_least(1), 999, 1_000, False),
        (at_least(0.9), 0, 0, False),
    ],
)
def test_a_quick_run_fails_on_counts_that_chance_cannot_explain(bounds, count, total, plausible):
    assert bounds.are_plausible(count, total) == plausible
