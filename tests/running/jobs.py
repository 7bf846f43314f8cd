"""File jobs that a cluster's workers can import."""

import os
import time

from strandline.contract.errors import InputError
from strandline.contract.notices import notify


def shout(source, ending):
    text = source.path.read_text()
    if text == "bad":
        raise InputError("This is bad.", code="bad", source=source.name, line=3, hint="Mend it.")
    if text == "fatal":
        os._exit(1)
    if text == "slow":
        source.path.with_suffix(".started").touch()
        time.sleep(0.3)
    notify("read", f"Read {source.name}.")
    return text.upper() + ending
