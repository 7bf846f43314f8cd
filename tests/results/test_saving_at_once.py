import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from strandline.results.result import Result


def result_with(name):
    return Result.create(summary=[], tables=[], methods=name, files={name: lambda path: path.write_text(name)})


@pytest.mark.parametrize("earlier", [True, False])
def test_two_saves_to_one_folder_leave_one_whole_result(tmp_path, monkeypatch, earlier):
    move, together = shutil.move, threading.Barrier(2)
    monkeypatch.setattr(shutil, "move", lambda *paths: (time.sleep(0.002), move(*paths)))
    with ThreadPoolExecutor(2) as pool:
        for trial in range(5):
            folder = tmp_path / str(trial)
            if earlier:
                result_with("earlier").save(folder)
            list(pool.map(lambda result: (together.wait(), result.save(folder)), map(result_with, "ab")))  # noqa: B023
            winner = Result.open(folder).manifest.methods
            assert [path.relative_to(folder).as_posix() for path in folder.glob("files/**/*")] == [f"files/{winner}"]
            assert sorted((folder / ".strandline-files").read_text().split()) == ["files", "manifest.json", "tables"]
