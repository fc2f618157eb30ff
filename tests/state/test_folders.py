import os
import random
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from tests.state.helpers import change_by, rebuilt_exactly, run_sql, tree
from workbench.files.records import to_line
from workbench.records.state import FileChange, FileState, FixtureChange
from workbench.state import gone
from workbench.state.copies import fresh_copy
from workbench.state.describe import describe
from workbench.state.difference import snapshot_difference
from workbench.state.gone import StateGone
from workbench.state.mismatches import mismatches
from workbench.state.rebuild import rebuild
from workbench.state.scratch import sweep

UNCHANGED = FixtureChange()
TEXT = "".join(f"line {number}\n" for number in range(20))
NAMES = ["a.txt", "sub", "sub/b.bin", "sub/new", "new", "new/x", "link", "data.db", "50%41\n", "\udcff"]
CONTENTS = [
    *(TEXT.replace("line 9", "nine").encode(), TEXT[:-1].encode(), TEXT.replace("\n", "\r\n").encode()),
    *(f"top\n{TEXT}end\x0c\u2028".encode(), TEXT.encode(), b"", b"\0\xff%41", b"caf\xe9"),
]


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    (folder / "sub").mkdir(parents=True)
    (folder / "a.txt").write_text(TEXT)
    (folder / "sub/b.bin").write_bytes(b"\0\1")
    (folder / "link").symlink_to("sub")
    run_sql(folder / "data.db", "CREATE TABLE t (id INTEGER PRIMARY KEY, v); INSERT INTO t VALUES (1, 'a')")
    return folder


def take_step(copy, seed):
    chance = random.Random(seed)
    path = copy / chance.choice(NAMES)
    action = chance.choice(["write", "write", "chmod", "delete", "folder", "link", "fifo", "database"])
    if action == "chmod":
        path.chmod(chance.choice([0o700, 0o755]))
        return
    if action == "database" and path.name == "data.db" and path.is_file():
        run_sql(path, "UPDATE t SET v = 'b'")
        return
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    if action == "write":
        path.write_bytes(chance.choice(CONTENTS))
    elif action == "folder":
        path.mkdir()
    elif action == "link":
        path.symlink_to(chance.choice(["a.txt", "nowhere"]))
    elif action == "fifo":
        os.mkfifo(path)
    elif action == "database":
        run_sql(path, "CREATE TABLE n (id INTEGER PRIMARY KEY AUTOINCREMENT); INSERT INTO n VALUES (4)")


def by_seeds(seeds):
    def act(copy):
        for seed in seeds:
            with suppress(OSError, sqlite3.Error):
                take_step(copy, seed)

    return act


def check_pair(project, seed):
    chance = random.Random(seed)
    seeds = [chance.random() for _ in range(chance.randint(1, 6))]
    others = chance.sample(seeds, len(seeds)) + [chance.random()] * chance.randint(0, 1)
    first, first_tree = rebuilt_exactly(project, by_seeds(seeds))
    second, second_tree = rebuilt_exactly(project, by_seeds(others))
    assert (mismatches(project, first, second) == []) == (first_tree == second_tree), seed
    assert bool(describe(first)) == (first_tree != tree(project))
    return first_tree == second_tree


def test_any_change_is_rebuilt_exactly_and_mismatches_only_where_the_trees_differ(project):
    assert {check_pair(project, seed) for seed in range(30)} == {True, False}


def test_each_file_is_named_and_text_is_shown_as_a_diff(project):
    def act(copy):
        (copy / "a.txt").write_text(TEXT.replace("line 9", "nine"))
        (copy / "new.txt").write_text("hello")
        (copy / "sub/b.bin").unlink()
        run_sql(copy / "data.db", "UPDATE t SET v = 'b'")
        for noise in ("sub/__pycache__/a.pyc", "logs/today.log"):
            (copy / noise).parent.mkdir()
            (copy / noise).write_text("noise")

    change = change_by(project, act)
    assert mismatches(project, UNCHANGED, change, ["*.log"]) == [
        r"wrong: a.txt line 10 is 'nine\n', expected 'line 9\n'",
        "wrong: data.db: t (id = 1): v is 'b', expected 'a'",
        "extra: new.txt, a file of 5 bytes: 'hello'",
        "missing: sub/b.bin, a file of 2 bytes",
    ]
    assert mismatches(project, UNCHANGED, change, ["logs/", "*.txt", "sub/**", "t.v"]) == []
    lines = describe(change)
    assert lines[:2] == [("heading", "a.txt"), ("context", "@@ -7,7 +7,7 @@")]
    assert lines[5:7] == [("removed", "line 9"), ("added", "nine")]


def test_a_copy_is_writable_and_outside_any_repository_and_is_removed(project, space, monkeypatch):
    space.write("temp/x", "")
    space.commit()
    monkeypatch.setattr(tempfile, "tempdir", str(space.root / "temp"))
    (project / ".git").write_text(f"gitdir: {space.root / '.git'}")
    (project / "whole").symlink_to(project / "a.txt")
    (project / "a.txt").chmod(0o444)
    with fresh_copy(project) as copy:
        assert copy.name == "project"
        assert (copy / "a.txt").stat().st_mode & 0o200
        assert (copy / "whole").resolve() == copy / "a.txt"
        assert subprocess.run(["git", "status"], cwd=copy, capture_output=True).returncode
        (copy / "sub").chmod(0)
    assert not copy.parent.exists()


def test_a_sweep_takes_abandoned_copies_and_leaves_those_in_use(project):
    with fresh_copy(project) as copy:
        abandoned = Path(tempfile.mkdtemp(prefix="workbench-copy-", dir=copy.parent.parent))
        (abandoned / "shop").touch()
        sweep()
        assert copy.exists()
        assert not abandoned.exists()


def test_no_link_is_followed_and_no_stored_path_leads_out(project, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "b.bin").write_text("private")

    def act(copy):
        shutil.rmtree(copy / "sub")
        (copy / "sub").symlink_to(outside)

    change, _ = rebuilt_exactly(project, act)
    assert b"private" not in to_line(change)
    files = list(change.files)
    for path in ("sub/x", "../x", "%2E%2E/x", str(outside / "x"), "link/x"):
        change.files = [*files, FileChange(path, new=FileState("file", 0o644), content="x")]
        with pytest.raises(StateGone, match="stored path"), rebuild(project, change):
            pass
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("b.bin", "private")]


def test_a_commit_is_rebuilt_and_only_the_loss_of_the_repository_is_a_mismatch(space):
    space.write("a.txt", "a")
    space.commit()

    def git(folder, *words):
        return subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True, text=True).stdout

    change = change_by(space.root, lambda copy: git(copy, "commit", "--allow-empty", "-m", "findable words"))
    assert b"findable words" in to_line([file.content for file in change.files], list[str | None])
    assert mismatches(space.root, UNCHANGED, change) == describe(change) == []
    with rebuild(space.root, change) as again:
        assert git(again, "log", "--format=%s").splitlines() == ["findable words", "state"]
    lost = change_by(space.root, lambda copy: shutil.rmtree(copy / ".git"))
    assert mismatches(space.root, UNCHANGED, lost) == ["missing: .git, a folder"]


def test_a_file_too_large_to_store_is_compared_and_is_left_out_only_if_ignored(project, monkeypatch):
    monkeypatch.setattr(gone, "STORED_BYTES", 2000)

    def writes(letter):
        return lambda copy: (copy / "big").write_text(letter * 5000)

    large = change_by(project, writes("a"))
    assert len(to_line(large)) < 2000
    assert mismatches(project, large, change_by(project, writes("a"))) == []
    assert mismatches(project, large, change_by(project, writes("b")))
    with pytest.raises(StateGone, match="Add bulky paths"), rebuild(project, large):
        pass
    without = change_by(project, writes("a"), ["big"])
    with rebuild(project, without) as again:
        assert tree(again) == tree(project)
    with pytest.raises(StateGone, match="ignore has changed"):
        mismatches(project, UNCHANGED, without, ["other"])


def test_a_single_json_file_is_compared_by_its_keys(tmp_path):
    file = tmp_path / "state.json"
    file.write_text('{"at": 1, "cart": ["cup"]}')
    touched, _ = rebuilt_exactly(file, lambda copy: copy.write_text('{"cart":["cup"],"at":2}'))
    assert mismatches(file, UNCHANGED, touched) == ["wrong: state.json: at is 2, expected 1"]
    assert mismatches(file, UNCHANGED, touched, ["at"]) == []
    assert mismatches(file, UNCHANGED, change_by(file, lambda copy: copy.write_text("{")), ["at"])


def test_snapshots_name_each_key_and_none_at_all_is_never_a_pass():
    first = {"orders": [{"id": 1, "at": 1, "open": True}], "total": 1, "odd": float("nan"), "gone": "\ud800"}
    last = {"orders": [{"id": 1, "at": 2, "open": 1}, {"id": 10**30}], "odd": float("nan"), "total": 1.0}
    assert mismatches(None, UNCHANGED, snapshot_difference("d", first, last), ["orders.at"]) == [
        "wrong: orders[0].open is 1, expected true",
        f'extra: orders[1] = {{"id": {10**30}}}',
        r'missing: gone = "\ud800"',
    ]
    assert mismatches(None, snapshot_difference("d", 0, last), snapshot_difference("d", 1, last)) == []
    with pytest.raises(StateGone, match="no snapshot"):
        mismatches(None, UNCHANGED, FixtureChange(fixture="d"))


def test_a_bulky_ignored_path_does_not_take_a_small_one_with_it(project, monkeypatch):
    monkeypatch.setattr(gone, "STORED_BYTES", 3000)

    def installs_and_builds(copy):
        for name, size in (("node_modules", 9000), ("dist", 10)):
            (copy / name).mkdir()
            (copy / name / "index.js").write_text("x" * size)

    change = change_by(project, installs_and_builds, ["dist/", "node_modules/"])
    assert describe(change)[-1].text == "The changes to node_modules/ were too large to store."
    with rebuild(project, change) as again:
        assert (again / "dist/index.js").read_text() == "x" * 10
        assert not (again / "node_modules").exists()


@pytest.mark.parametrize("order", [("a.txt", "built"), ("built", "a.txt")])
def test_files_are_rebuilt_in_the_order_that_they_were_written(project, order):
    def act(copy):
        for second, name in enumerate(order):
            (copy / name).write_text(TEXT)  # For a.txt, that is what it held.
            os.utime(copy / name, (second, second))

    with rebuild(project, change_by(project, act)) as again:
        older, newer = [(again / name).stat().st_mtime_ns for name in order]
        assert (again / "sub/b.bin").stat().st_mtime_ns < older < newer


def test_a_pattern_for_files_hides_no_column_or_key_in_a_folder(project):
    (project / "settings.json").write_text('{"app": {"v": 1}}')

    def act(copy):
        run_sql(copy / "data.db", "UPDATE t SET v = 'b'")
        (copy / "settings.json").write_text('{"app": {"v": 2}}')

    assert len(mismatches(project, UNCHANGED, change_by(project, act, ["*.v"]), ["*.v"])) == 2


def test_a_copy_is_removed_however_deep_it_is_nested(project):
    with fresh_copy(project) as copy:
        folder = os.open(copy, os.O_RDONLY)
        for _ in range(2500):
            os.mkdir("d", dir_fd=folder)
            inner = os.open("d", os.O_RDONLY, dir_fd=folder)
            os.close(folder)
            folder = inner
        os.close(folder)
    assert not copy.parent.exists()
