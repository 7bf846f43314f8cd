"""Parameters, threads, kernels and multiple testing."""

import pickle
import threading
from typing import Annotated, Literal

import numpy as np
import pytest
from scipy import stats

from strandline.contract import kernels
from strandline.contract.errors import InputError
from strandline.contract.notices import collect_notices, notify
from strandline.contract.parallel import map_chunks, use_threads
from strandline.contract.parameters import Options, describe, grouped, keyword_model, option, validated
from strandline.stats.adjust import q_values


def declared(
    *,
    trait: str,
    min_cells: Annotated[int, option("Fewest cells.", ge=1)] = 10,
    loci: Annotated[list[str] | None, option("Some loci.", advanced=True)] = None,
    mode: Literal["exact", "beam"] = "exact",
):
    pass


MODEL = keyword_model(declared, "Declared")


def test_parameters_are_described_flat():
    trait, min_cells, loci, mode = describe(MODEL)
    assert (trait.required, min_cells.title, min_cells.type, min_cells.minimum) == (True, "Min cells", "integer", 1)
    assert (loci.type, loci.is_list, loci.advanced, mode.choices) == ("string", True, True, ["exact", "beam"])


def test_values_may_be_spelled_as_on_a_command_line():
    values = validated(MODEL, {"trait": 7, "min-cells": "3", "loci": "A, B"})
    assert values == {"trait": "7", "min_cells": 3, "loci": ["A", "B"], "mode": "exact"}
    assert validated(MODEL, {}, partial=True)["trait"] is None


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({}, "trait is required"),
        ({"trait": "x", "min_cells": 0}, "min_cells is 0, but it should be greater than or equal to 1"),
        ({"trait": "x", "mode": "fast"}, "'exact' or 'beam'"),
        ({"trait": "x", "min_cell": 1}, "Did you mean min_cells"),
    ],
)
def test_bad_values_say_what_is_allowed(values, message):
    with pytest.raises(InputError, match=message):
        validated(MODEL, values)


def test_answers_and_notices_come_in_chunk_order_whichever_finishes_first():
    second_done = threading.Event()

    def work(chunk):
        assert chunk != 0 or second_done.wait(30)
        notify("seen", str(chunk))
        second_done.set()
        return chunk * chunk

    with use_threads(2), collect_notices() as notices:
        assert list(map_chunks(work, range(7))) == [0, 1, 4, 9, 16, 25, 36]
    assert [notice.message for notice in notices] == list("0123456")


def test_a_kernels_cache_key_follows_what_its_module_imports(monkeypatch):
    sources = {
        "strandline.a": "from strandline import (\n    b,\n)",
        "strandline.b": "from strandline.c import X",
        "strandline.c": "X = 1",
    }
    monkeypatch.setattr(kernels, "_source", lambda module: sources.get(module, ""))
    fingerprint = kernels._fingerprint.__wrapped__
    before = fingerprint("strandline.a")
    sources["strandline.unrelated"] = "Y = 1"
    assert fingerprint("strandline.a") == before
    sources["strandline.c"] = "X = 2"
    assert fingerprint("strandline.a") != before


def test_q_values_equal_scipys_over_the_tests_that_were_made():
    p = np.random.default_rng(1).random(50).round(1) ** 3
    p[::7] = np.nan
    q = q_values(p)
    assert np.isnan(q[::7]).all()
    np.testing.assert_allclose(q[~np.isnan(p)], stats.false_discovery_control(p[~np.isnan(p)]))


class Sheet(Options):
    id_column: Annotated[str | None, option("Names.")] = None


class Search(Options):
    width: Annotated[int, option("Loci.", ge=2)] = 16
    sheet: Sheet


def test_option_groups_are_flat_outside_and_whole_inside():
    def function(*, search: Search, seed: Annotated[int, option("Seed.")] = 1):
        pass

    model = keyword_model(function, "Grouped")
    assert [(parameter.name, parameter.default) for parameter in describe(model)] == [
        ("width", 16),
        ("id_column", None),
        ("seed", 1),
    ]
    arguments = grouped(function, validated(model, {"id-column": "cell", "seed": "4"}))
    assert arguments == {"search": Search(width=16, sheet=Sheet(id_column="cell")), "seed": 4}
    with pytest.raises(InputError, match="width"):
        validated(model, {"width": 1})


def test_two_groups_cannot_declare_one_name():
    def function(*, search: Search, sheet: Sheet):
        pass

    with pytest.raises(ValueError, match="id_column"):
        keyword_model(function, "Twice")


def test_an_input_error_survives_pickling():
    error = InputError("Bad.", code="bad", source="a.tsv", line=3, hint="Mend it.", field="loci", choices=["A"])
    assert pickle.loads(pickle.dumps(error)).as_dict() == error.as_dict()
