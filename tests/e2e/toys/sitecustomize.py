"""With this folder on PYTHONPATH, the catalog holds the gallery and the server tests' `drill`, which are quick."""

import runpy
from pathlib import Path

from strandline import analyses, catalog

HERE = Path(__file__).parent

runpy.run_path(str(HERE.parents[1] / "server" / "toys" / "sitecustomize.py"))
analyses.__path__.append(str(HERE))
catalog._FOLDERS = {"gallery": "gallery", "gallery-size": "gallery", "drill": "toy"}
catalog.NAMES = tuple(catalog._FOLDERS)
