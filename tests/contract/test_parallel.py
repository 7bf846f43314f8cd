import hashlib
import threading

import pytest

from strandline.contract.inputs import Input
from strandline.contract.notices import collect_notices, notify
from strandline.contract.parallel import consume_behind, map_chunks, map_stream, side_by_side, use_threads
from strandline.running.provenance import recording
from tests.support import written


def test_jobs_run_at_once_and_answer_in_order():
    second_done = threading.Event()

    def first():
        assert second_done.wait(30)
        notify("first", "First.")
        return 1

    def second():
        notify("second", "Second.")
        second_done.set()
        return 2

    with use_threads(2), collect_notices() as notices:
        assert side_by_side([first, second]) == [1, 2]
    assert [notice.code for notice in notices] == ["first", "second"]


def test_a_job_keeps_the_threads_for_its_own_chunks():
    both = threading.Barrier(2, timeout=30)
    with use_threads(2):
        answers = side_by_side([lambda: sorted(map_chunks(lambda _: both.wait(), "ab")), list])
    assert answers == [[0, 1], []]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_stream_is_mapped_in_order_and_read_only_a_little_ahead(threads):
    blocks = iter(range(100))
    with use_threads(threads):
        squares = map_stream(lambda number: number**2, blocks)
        assert [next(squares) for _ in range(5)] == [0, 1, 4, 9, 16]
    assert next(blocks) <= 5 + 2 * threads


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("failing", [0, 4, 9])
def test_blocks_are_consumed_in_order_and_a_failure_is_not_lost(threads, failing):
    seen = []

    def consume(block):
        seen.append(block)
        if block == failing:
            raise OSError("disk full")

    with use_threads(threads), pytest.raises(OSError, match="disk full"):
        consume_behind(consume, iter(range(10)))
    assert seen[: failing + 1] == list(range(failing + 1))


@pytest.mark.parametrize("threads", [1, 2])
def test_every_input_file_is_hashed_whole(tmp_path, threads):
    contents = [bytes([number]) * (number * 1_500_000) for number in range(5)]
    files = [written(tmp_path, content, f"{number}.bin") for number, content in enumerate(contents)]
    handles = {"cells": Input(files=tuple(files)), "again": Input(files=(files[4],))}
    with use_threads(threads), recording(handles, threads) as record:
        pass
    assert [entry.sha256 for entry in record["cells"]] == [hashlib.sha256(held).hexdigest() for held in contents]
    assert record["again"] == record["cells"][4:]
