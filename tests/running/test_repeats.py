from strandline import catalog
from strandline.contract.inputs import Source
from strandline.contract.notices import collect_notices
from strandline.running.handles import unpacked
from strandline.running.repeats import without_repeats
from tests.support import written

LONG = "chr1\t100\t100\t100\t1\t0\n" * 5000


def stored(tmp_path, *files):
    """As the server has them: under ids."""
    return [Source(name, written(tmp_path, text, str(at)).path) for at, (name, text) in enumerate(files)]


def test_a_folder_that_was_uploaded_one_and_a_half_times_counts_once(tmp_path):
    cells = [(f"cells/{number}.cov", f"{LONG}{number:02}") for number in range(26)]
    slot = catalog.find("age").inputs["cells"]
    with collect_notices() as notices:
        given = unpacked(slot, slot.kind(files=tuple(stored(tmp_path, *cells[:16], *cells))), tmp_path)
    assert [file.name for file in given.files] == sorted(name for name, _ in cells)
    assert [(notice.code, notice.count) for notice in notices] == [("repeated-files", 16)]


def test_only_name_and_content_together_make_a_repeat(tmp_path):
    files = stored(tmp_path, ("a", f"{LONG}1"), ("a", f"{LONG}2"), ("b", f"{LONG}1"), ("c", ""), ("d", ""))
    with collect_notices() as notices:
        assert without_repeats(files, "cells") == files
    assert [(notice.code, notice.message[:13]) for notice in notices] == [("identical-files", "a and b have ")]
