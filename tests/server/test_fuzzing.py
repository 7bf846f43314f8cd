"""Schemathesis finds no server error. STRANDLINE_FUZZ_EXAMPLES=100 looks harder."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.server.harness import Site, ok

EXAMPLES = int(os.environ.get("STRANDLINE_FUZZ_EXAMPLES", "6"))
CONFIG = """
seed = 1
hooks = "tus_bodies"
request-timeout = 300
suppress-health-check = ["all"]
warnings = false
checks = {{ enabled = false, not_a_server_error.enabled = true, response_schema_conformance.enabled = true }}
generation = {{ max-examples = {examples}, database = "none", no-shrink = true, with-security-parameters = false }}
phases = {{ examples.enabled = false, stateful.enabled = false, coverage.enabled = {thorough} }}

[parameters]
{parameters}

# Each of these starts a process.
[[operations]]
include-operation-id = ["create_example", "download_archive", "download_export"]
generation.max-examples = 1
phases.coverage.enabled = false
"""
HOOKS = """
import hypothesis.strategies, schemathesis
schemathesis.openapi.media_type("application/offset+octet-stream", hypothesis.strategies.binary())
"""


def test_no_request_causes_a_server_error(tmp_path, database):
    with Site(tmp_path, database, import_folders=str(tmp_path / "desk")) as site:
        # The drill writes and allocates whatever its parameters say, so it must not be fuzzed.
        site.environment["TOYS"] = "tally"
        admin = site.start().admin
        project = ok(admin.post("/projects", json={"name": "Fuzzed"}))["id"]
        file = admin.upload("words.txt", project=project)["id"]
        real = {
            "project_id": project,
            "file_id": file,
            "run_id": admin.when(admin.start("tally", {"words": file}, project=project))["id"],
            "account_id": site.person().me["id"],
            "analysis": "tally",
            "table": "counts",
            "figure": "bars",
        }
        parameters = "\n".join(f'"path.{name}" = {json.dumps(value)}' for name, value in real.items())
        config = CONFIG.format(examples=EXAMPLES, thorough=json.dumps(EXAMPLES > 20), parameters=parameters)
        (tmp_path / "schemathesis.toml").write_text(config)
        (tmp_path / "tus_bodies.py").write_text(HOOKS)

        # The schema is built at the first request, which on a busy machine outlasts Schemathesis's patience.
        ok(admin.get(f"{site.url}/openapi.json"))
        # Deleting comes last, so that the rest finds something to work on.
        for selection in ("--exclude-method", "--include-method"):
            ok(admin.get(f"/runs/{real['run_id']}"))
            command = [Path(sys.executable).with_name("schemathesis"), "run", f"{site.url}/openapi.json"]
            command += [selection, "DELETE", "--header", f"Authorization: Bearer {admin.token}"]
            finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
            assert finished.returncode == 0, finished.stdout[-8000:] + finished.stderr + site.output[-4000:]
        assert "Traceback" not in site.output
