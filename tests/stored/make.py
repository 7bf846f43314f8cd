"""`python -m tests.stored.make NAME [results|data]` stores what this release writes, for later releases to open.

Store results when an analysis or a result format is added, and data folders when a migration is.
What is stored already is never made again.
"""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from strandline import catalog
from strandline.analyses.tss.model.simulated_reads import SimulationPlan
from strandline.analyses.tss.simulate import write_study
from strandline.contract.declaration import Example
from strandline.running.run import run
from strandline.server.accounts import credentials, people
from strandline.server.tables import Identity
from tests.server.harness import Caller, Site, ok
from tests.server.services import Postgres, postgres_programs

PASSWORD = "stored for later releases"
# Nothing connects to this provider.
SETTINGS = {
    "trash_days": 36_500,
    "oidc_issuer": "https://login.invalid",
    "oidc_client_id": "a",
    "oidc_client_secret": "b",
}
TYPINGS = "id,A_1,A_2,B_1,B_2\n" + "".join(
    f"P{number},01:01,0{1 + number % 3}:01,07:02,0{7 + number % 2}:02\n" for number in range(30)
)


def small_example(analysis, folder):
    """The start sites' own examples would fill megabytes."""
    if analysis.name == "tss-simulation":
        return Example(parameters={"length": 50_000, "depth": 100_000, "conditions": 1, "replicates": 1})
    if analysis.name not in ("tss", "tss-classify"):
        return analysis.write_example(folder)
    inputs = dict(write_study(folder, SimulationPlan(length=40_000)).inputs)
    if analysis.name == "tss-classify":
        inputs["sites"] = inputs["reference"]
        del inputs["tracks"]
    return Example(inputs)


def store_results(target):
    offered = {}
    for analysis in catalog.analyses():
        with tempfile.TemporaryDirectory() as scratch:
            example = small_example(analysis, Path(scratch))
            result = run(analysis, example.inputs, example.parameters)
        result.save(target / analysis.name)
        offered[analysis.name] = {"figures": list(result.figures), "exports": list(result.exports)}
    write_json(target / "offered.json", offered)


def stock(site):
    """Two people, a shared project, files, a finished and a failed run, and something in the trash."""
    callers = {}
    for name in ("administrator", "member"):
        with site.lab.transaction() as db:
            account = people.create_account(db, name, admin=name == "administrator")
            callers[name] = Caller(site.url, credentials.issue(db, account, "token", "Scripts", days=None)[1])
    admin, member = callers.values()
    ok(member.put("/account/password", json={"password": PASSWORD}))
    ok(admin.patch(f"/accounts/{member.me['id']}", json={"quota_gb": 5, "name": "Lab member"}))
    project = ok(admin.post("/projects", json={"name": "HLA étude", "description": "Two loci."}))["id"]
    ok(admin.put(f"/projects/{project}/members/{member.me['id']}", json={"role": "viewer"}))
    typings = admin.upload("typings.csv", TYPINGS.encode(), project=project)["id"]
    ok(admin.patch(f"/files/{typings}", json={"description": "Simulated."}))
    finished = admin.when(admin.start("haplotypes", {"genotypes": [typings]}, project=project, loci=["A", "B"]))["id"]
    ok(admin.patch(f"/runs/{finished}", json={"name": "A with B"}))
    notes = member.upload("notes.txt", b"No genotypes here.\n")["id"]
    failed = member.when(member.start("haplotypes", {"genotypes": [notes]}), "failed")["id"]
    ok(member.delete(f"/files/{member.upload('deleted.txt', b'In the trash.')['id']}"))
    stock_a_past(site, admin, project, finished)
    shared = [f"/projects/{project}/members", f"/files?project={project}", f"/runs?project={project}"]
    of_run = [f"/runs/{finished}{part}" for part in ("", "/log", "/tables/frequencies", "/tables/phases.tsv")]
    paths = ["/account", "/projects", *shared, f"/files/{typings}/content", *of_run]
    own = {"administrator": ["/accounts", "/runs", "/trash"], "member": ["/files", f"/runs/{failed}", "/trash"]}
    return {
        name: {"token": caller.token, "answers": {path: answer(caller, path) for path in paths + own[name]}}
        for name, caller in callers.items()
    }


def stock_a_past(site, admin, project, run):
    """A copied run, a token's token, and what a former editor who signed in through a provider left behind."""
    with site.lab.transaction() as db:
        account = people.create_account(db, "former")
        db.add(
            Identity(
                issuer=SETTINGS["oidc_issuer"], subject="1", account=account, label="f@a.invalid", standing="listed"
            )
        )
        former = Caller(site.url, credentials.issue(db, account, "token", "Scripts", days=None)[1])
    ok(former.post("/tokens", json={"name": "Made by a token"}))
    ok(admin.put(membership := f"/projects/{project}/members/{account.id}", json={"role": "editor"}))
    former.upload("left.txt", b"Charged to the owner.", project=project)
    ok(former.delete(f"/files/{admin.upload('waits.txt', b'Does not expire.', project=project)['id']}"))
    ok(admin.delete(membership))
    ok(admin.post(f"/runs/{run}/copy"))


def answer(caller, path):
    found = ok(caller.get(path))
    return found if isinstance(found, dict | list) else found.text


def store_installation(target, postgres):
    with tempfile.TemporaryDirectory() as scratch:
        with Site(Path(scratch), postgres, toys=False, **SETTINGS) as site:
            if postgres:
                site.start_worker()
            site.start_server()
            answers = stock(site)
        for part in ("files", "runs"):
            shutil.copytree(site.data / part, target / "data" / part)
        shutil.copy(site.lab.folder.installation, target / "data")
        write_json(target / "answers.json", answers)
        if postgres:
            command = [postgres_programs() / "pg_dump", "--inserts", "--no-owner", site.settings["database_url"]]
            # Comments and psql's own commands are left out, so that any client can run the rest.
            dump = re.sub(r"(?m)^(--|\\(un)?restrict).*\n|^\n", "", subprocess.check_output(command, text=True))
            (target / "postgresql.sql").write_text(dump, encoding="utf-8")
        else:
            with closing(sqlite3.connect(site.lab.folder.database)) as database:
                database.execute("VACUUM INTO ?", [str(target / "data" / site.lab.folder.database.name)])


def write_json(path, content):
    path.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    (release := Path(__file__).with_name(sys.argv[1])).mkdir()
    parts = sys.argv[2:] or ["results", "data"]
    if "data" in parts:
        store_installation(release / "embedded", None)
        with closing(Postgres()) as server:
            store_installation(release / "lab", server)
    if "results" in parts:
        store_results(release / "results")
