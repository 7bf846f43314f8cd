import errno
import os
import tempfile
from pathlib import Path

import pytest
from numba.core.errors import TypingError

from strandline.contract.kernels import kernel


def double(number):
    return 2 * number


def loaded_from_cache():
    """Call the kernel as a new process would."""
    compiled = kernel(double)
    assert compiled(21) == 42
    return bool(compiled.stats.cache_hits)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STRANDLINE_CACHE_DIR", str(tmp_path))
    return tmp_path


def refuse_writing(monkeypatch, number):
    """Permissions would not stop root, as whom containers run tests."""

    def refuse(*_, **__):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(os, "replace", refuse)
    if number == errno.EROFS:
        monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
        monkeypatch.setattr(Path, "unlink", refuse)


def test_a_read_only_cache_is_read(cache, monkeypatch):
    assert not loaded_from_cache()
    refuse_writing(monkeypatch, errno.EROFS)
    assert loaded_from_cache()


@pytest.mark.parametrize("number", [errno.EROFS, errno.ENOSPC])
def test_a_cache_that_takes_nothing_stops_nothing(cache, monkeypatch, number):
    refuse_writing(monkeypatch, number)
    assert not loaded_from_cache()


def test_a_file_in_place_of_the_cache_stops_nothing(cache):
    (cache / "kernels").touch()
    assert not loaded_from_cache()


@pytest.mark.parametrize(("pattern", "kept"), [("*.nbi", 0), ("*.nbc", 100)])
@pytest.mark.parametrize("writable", [True, False])
def test_a_damaged_entry_counts_as_missing_and_is_replaced(cache, monkeypatch, pattern, kept, writable):
    loaded_from_cache()
    (entry,) = cache.rglob(pattern)
    os.truncate(entry, kept)
    if not writable:
        refuse_writing(monkeypatch, errno.EROFS)
    assert not loaded_from_cache()
    assert loaded_from_cache() == writable


def test_a_fault_in_the_kernel_itself_is_raised(cache):
    with pytest.raises(TypingError):
        kernel(double)(None)
