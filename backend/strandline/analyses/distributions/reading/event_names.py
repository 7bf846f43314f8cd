"""Readable names for events whose ids are not."""

import re
from collections.abc import Mapping, Sequence

from strandline.results.naming import told_apart

_ISOFORM_2 = re.compile(r"\|isoform2=(?:junction:[^@]+@(?:novel_)?)?(exon|junction):([^@]{1,80}):[+-]")
_LONGEST = 54


def event_title(event: str, gene: str = "", most: int = _LONGEST) -> str:
    """An id in outrigger's form becomes what Psi measures. Other long ids lose their middle."""
    if included := _ISOFORM_2.search(event):
        event = " ".join(included.groups())
    prefix = f"{gene[:20]}: " if gene and not event.startswith(gene) else ""
    room = max(most - len(prefix), 8)
    return prefix + (event if len(event) <= room else f"{event[: room // 3]}…{event[room // 3 + 1 - room :]}")


def event_names(events: Sequence[str], given: Mapping[str, str], genes: Mapping[str, str]) -> list[str] | None:
    """Each event's own name; None if the source gives none and the ids can be read as they are."""
    if not given and max(map(len, events)) <= _LONGEST:
        return None
    return told_apart(given.get(event) or event_title(event, genes.get(event, "")) for event in events)
