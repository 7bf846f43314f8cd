"""Random people do random things. A plain model of the rule says what must still be there, and who pays for it.

STRANDLINE_FUZZ_EXAMPLES=100 looks harder.
"""

import os
import tempfile
from dataclasses import dataclass
from datetime import timedelta
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from sqlalchemy import select
from starlette.testclient import TestClient

from strandline.server.accounts import credentials, people
from strandline.server.app import create_app
from strandline.server.database import new_id
from strandline.server.files.quota import used_bytes
from strandline.server.lab import Lab
from strandline.server.projects.purge import purge
from strandline.server.settings import Settings
from strandline.server.tables import File, Project, Run
from tests.server.harness import ok

EXAMPLES = int(os.environ.get("STRANDLINE_FUZZ_EXAMPLES", "4"))
EDITING = ("editor", "owner")
anyone = st.sampled_from(["ada", "ben", "cy"])
anywhere = st.sampled_from(["one", "two", "one", "library", "home"])
any_item = st.integers(0, 11)


@dataclass
class Item:
    kind: str
    maker: str
    project: str
    size: int
    deleted: str | None = None
    """By whom."""
    consented: bool = False
    """Its maker or an owner of its project has chosen to delete or erase it."""
    doomed: bool = False


class People(RuleBasedStateMachine):
    """Ada is the administrator, and so owns the library."""

    def __init__(self, app, client):
        super().__init__()
        self.scratch, self.client = tempfile.TemporaryDirectory(), client
        self.lab = app.state.lab = Lab(Settings(data_dir=Path(self.scratch.name), reserve_gb=0)).prepare()
        self.ids, self.tokens, self.items, self.binned = {}, {}, {}, set()
        self.binner, self.sizes = {}, cycle(2**power for power in range(12))
        with self.lab.transaction() as db:
            for name in ("ada", "ben", "cy"):
                account = people.create_account(db, name, admin=name == "ada")
                self.ids[name] = account.id
                self.tokens[name] = credentials.issue(db, account, "token", days=None)[1]
        self.places = {name: ok(self.ask(name, "GET /account"))["project"] for name in self.ids}
        self.roles = {project: {name: "owner"} for name, project in self.places.items()} | {"library": {}}
        for place, owner in (("one", "ben"), ("two", "cy")):
            self.places[place] = ok(self.ask(owner, "POST /projects", json={"name": place}))["id"]
            self.roles[self.places[place]] = {owner: "owner"}
            for other in sorted(self.ids.keys() - {owner}):
                self.change_role(owner, place, other, "editor")
        self.change_role("ada", "library", "ben", "editor")
        for name in self.ids:
            self.upload(name, "one")
            self.finish_a_run(name, "two")
        self.upload("ada", "library")

    def teardown(self):
        self.lab.engine.dispose()
        self.scratch.cleanup()

    def ask(self, who, route, **options):
        method, path = route.split()
        headers = {"Authorization": f"Bearer {self.tokens[who]}"}
        answer = self.client.request(method, f"/api/v1{path}", headers=headers, **options)
        assert answer.status_code < 500, answer.text
        return answer

    def place(self, who, name):
        return self.places.get(who if name == "home" else name, name)

    def role(self, who, project):
        if project == "library":
            return "owner" if who == "ada" else self.roles[project].get(who, "viewer")
        return None if project in self.binned else self.roles[project].get(who)

    def may_take(self, who, item):
        role = self.role(who, item.project)
        return role == "owner" or (role == "editor" and item.maker == who)

    def pick(self, number, among=None):
        ids = among or list(self.items)
        return (ids[number % len(ids)], self.items[ids[number % len(ids)]]) if ids else (None, None)

    def in_trash(self, who):
        deleted = {key: item for key, item in self.items.items() if item.deleted and not item.doomed}
        return [key for key, item in deleted.items() if self.role(who, item.project) in EDITING]

    def new_size(self):
        return next(self.sizes)

    @rule(who=anyone, where=anywhere)
    def upload(self, who, where):
        project, size = self.place(who, where), self.new_size()
        answer = self.ask(who, "PUT /uploads/a.txt", content=bytes(size), params={"project": project})
        assert answer.is_success == (self.role(who, project) in EDITING)
        if answer.is_success:
            self.items[answer.json()["id"]] = Item("file", who, project, size)

    def finish_a_run(self, who, where):
        item, run_id = Item("run", who, self.place(who, where), self.new_size()), new_id("run")
        self.lab.folder.run(run_id).mkdir()
        self.lab.folder.log(run_id).write_bytes(bytes(item.size))
        ended = {"state": "succeeded", "size": item.size, "turn": 0, "memory": 0, "input_size": 0, "parameters": {}}
        with self.lab.transaction() as db:
            db.add(Run(id=run_id, project_id=item.project, account_id=self.ids[who], name="r", analysis="", **ended))
        self.items[run_id] = item

    @rule(who=anyone, where=anywhere, whom=anyone, role=st.sampled_from([None, "viewer", "editor", "owner"]))
    def change_role(self, who, where, whom, role):
        project = self.place(who, where)
        route = f"{'PUT' if role else 'DELETE'} /projects/{project}/members/{self.ids[whom]}"
        if self.ask(who, route, json=role and {"role": role}).is_success:
            assert self.role(who, project) == "owner" or (who == whom and role is None)
            self.roles[project] = {name: held for name, held in (self.roles[project] | {whom: role}).items() if held}

    @rule(who=anyone, number=any_item, where=anywhere)
    def move(self, who, number, where):
        (key, item), project = self.pick(number), self.place(who, where)
        if item and project != item.project:
            moved = self.ask(who, f"PATCH /{item.kind}s/{key}", json={"project": project}).is_success
            assert moved == (not item.deleted and self.may_take(who, item) and self.role(who, project) in EDITING)
            item.project = project if moved else item.project

    @rule(who=anyone, number=any_item, where=anywhere)
    def copy(self, who, number, where):
        (key, item), project = self.pick(number), self.place(who, where)
        if item:
            answer = self.ask(who, f"POST /{item.kind}s/{key}/copy", params={"project": project})
            readable = not item.deleted and self.role(who, item.project) is not None
            assert answer.is_success == (readable and self.role(who, project) in EDITING)
            if answer.is_success:
                self.items[answer.json()["id"]] = Item(item.kind, who, project, item.size)

    @rule(who=anyone, numbers=st.lists(any_item, min_size=1, max_size=4))
    def delete(self, who, numbers):
        for key, item in map(self.pick, numbers if self.items else ()):
            deleted = self.ask(who, f"DELETE /{item.kind}s/{key}").is_success
            assert deleted == (not item.deleted and self.role(who, item.project) in EDITING)
            if deleted:
                item.deleted, item.consented = who, self.may_take(who, item)

    @rule(who=anyone, number=any_item)
    def restore(self, who, number):
        if listed := self.in_trash(who):
            key, item = self.pick(number, listed)
            assert ok(self.ask(who, "POST /trash/restore", json={"ids": [key]}))["count"] == 1
            item.deleted, item.consented = None, False

    @rule(who=anyone, numbers=st.lists(any_item, min_size=1, max_size=2))
    def look_and_erase(self, who, numbers):
        listed = self.in_trash(who)
        shown = {one["id"]: one for one in ok(self.ask(who, "GET /trash"))["items"] if one["kind"] != "project"}
        seen = {key: (one["can_erase"], one["deleted_by"]["username"]) for key, one in shown.items()}
        assert seen == {key: (self.may_take(who, self.items[key]), self.items[key].deleted) for key in listed}
        chosen = dict(self.pick(number, listed) for number in numbers) if listed else {}
        erased = self.ask(who, "POST /trash/erase", json={"ids": list(chosen)}).is_success
        assert erased == all(self.may_take(who, item) for item in chosen.values())
        for item in chosen.values() if erased else ():
            item.doomed = True
        self.purge()

    @rule(who=anyone)
    def empty_the_trash(self, who):
        ok(self.ask(who, "DELETE /trash"))
        for item in map(self.items.get, self.in_trash(who)):
            item.doomed = item.deleted == who and self.may_take(who, item)
        self.erase_projects({project for project in self.binned if self.binner[project] == who})

    @rule(who=anyone)
    def delete_or_restore_a_project(self, who):
        project = self.places["two"]
        route = f"POST /trash/{project}/restore" if project in self.binned else f"DELETE /projects/{project}"
        done = self.ask(who, route).is_success
        assert done == (self.roles[project].get(who) == "owner")
        if done:
            self.binned ^= {project}
            self.binner = {project: who}

    @rule()
    def a_month_passes(self):
        with self.lab.transaction() as db:
            for table in (File, Run, Project):
                for row in db.scalars(select(table).where(table.deleted.is_not(None))):
                    row.deleted -= timedelta(days=31)
        for item in self.items.values():
            item.doomed |= item.consented
        self.erase_projects(self.binned)

    def erase_projects(self, projects):
        """Only an owner can have put them in the trash."""
        for item in self.items.values():
            item.doomed |= item.project in projects
        self.roles |= {project: {} for project in projects}
        self.purge()

    def purge(self):
        purge(self.lab)
        self.items = {key: item for key, item in self.items.items() if not item.doomed}

    @invariant()
    def all_else_is_where_it_was_and_whole(self):
        with self.lab.transaction() as db:
            rows = {key: place for t in (File, Run) for key, place in db.execute(select(t.id, t.project_id))}
        assert rows == {key: item.project for key, item in self.items.items()}
        assert self.lab.folder.stored_ids() == rows.keys()
        for key, item in self.items.items():
            path = self.lab.folder.file(key) if item.kind == "file" else self.lab.folder.log(key)
            assert path.stat().st_size == item.size

    @invariant()
    def each_item_is_charged_once_to_someone_who_can_erase_it(self):
        names = {key: name for name, key in self.ids.items()}
        expected = dict.fromkeys(self.ids, 0)
        with self.lab.transaction() as db:
            payers = dict(db.execute(select(Project.id, Project.payer_id)).all())
            for item in (item for item in self.items.values() if item.project != "library"):
                payer = names[payers[item.project]]
                assert self.roles[item.project][payer] == "owner"
                expected[item.maker if self.role(item.maker, item.project) in EDITING else payer] += item.size
            assert {name: used_bytes(db, key) for name, key in self.ids.items()} == expected


@pytest.mark.slow
def test_nothing_is_lost_unless_its_maker_or_an_owner_chose_it(tmp_path):
    idle = SimpleNamespace(wake=lambda: None)
    guard = create_app(Lab(Settings(data_dir=tmp_path)), idle, idle)
    size = settings(max_examples=EXAMPLES, stateful_step_count=40, suppress_health_check=list(HealthCheck))
    client = TestClient(guard, "http://localhost")
    with client:
        run_state_machine_as_test(lambda: People(guard.app, client), settings=size)
