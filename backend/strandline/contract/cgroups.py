"""The limits that a container, a batch scheduler or systemd puts on this process through Linux's control groups."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

MEMBERSHIP = Path("/proc/self/cgroup")
MOUNT = Path("/sys/fs/cgroup")


def memory_limit() -> int | None:
    """In bytes."""
    limits = [word for folder in _groups("memory") for word in _words(folder, "memory.max", "memory.limit_in_bytes")]
    return min((int(limit) for limit in limits if limit.isdigit()), default=None)


def cpu_limit() -> float | None:
    """In cores."""
    quotas = [_words(folder, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us") for folder in _groups("cpu")]
    return min(
        (int(quota[0]) / int(quota[1]) for quota in quotas if len(quota) == 2 and quota[0].isdigit()), default=None
    )


def _groups(controller: str) -> Iterator[Path]:
    """This process's group and those above it, whose limits bind too. Version 2 names no controller."""
    with suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group = PurePosixPath(path.lstrip("/"))
                yield from (MOUNT / controllers / folder for folder in (group, *group.parents))


def _words(folder: Path, *names: str) -> list[str]:
    """The content of those files that the group has."""
    words = []
    for name in names:
        with suppress(OSError):
            words += (folder / name).read_text().split()
    return words
