import random
import sqlite3
from contextlib import closing, suppress

import pytest

from tests.state.helpers import change_by, connect, dump, rebuilt_exactly, run_sql, stored
from workbench.blanking.keys import Keys
from workbench.files.records import to_line
from workbench.records.state import FixtureChange
from workbench.state import gone
from workbench.state.copies import fresh_copy
from workbench.state.describe import describe
from workbench.state.difference import difference
from workbench.state.gone import StateGone
from workbench.state.mismatches import damage, mismatches
from workbench.state.rebuild import rebuild

UNCHANGED = FixtureChange()
SHOP = """
CREATE TABLE orders (id INTEGER PRIMARY KEY AUTOINCREMENT, status TEXT COLLATE NOCASE, updated_at);
CREATE TABLE lines (order_id REFERENCES orders ON DELETE CASCADE, item, twice AS (order_id * 2));
CREATE TABLE "odd ""name"" ;" ("a b" TEXT, rowid, c, PRIMARY KEY ("a b", rowid)) WITHOUT ROWID;
CREATE TABLE codes (code TEXT PRIMARY KEY, amount NUMERIC);
CREATE INDEX by_item ON lines (item);
CREATE VIRTUAL TABLE notes USING fts5(body);
INSERT INTO orders VALUES (1, 'paid', 1), (2, 'paid', 1), (3, 'sent', 1);
INSERT INTO lines VALUES (1, 'cup'), (1, 'cup'), (2, 1), (3, 'pot');
INSERT INTO "odd ""name"" ;" VALUES ('x', 1, 1), ('y', 2, 2);
INSERT INTO codes VALUES ('a', 1), ('b', 2), ('c', 3);
INSERT INTO notes VALUES ('first note');
CREATE TRIGGER audit AFTER UPDATE ON orders BEGIN INSERT INTO lines VALUES (new.id, 'audit'); END;
"""
VALUES = [
    *(
        "1",
        "1.0",
        "'1'",
        "x'31'",
        "NULL",
        "'NULL'",
        "'paid'",
        "'PAID'",
        "''",
        "x''",
        "0.1",
        "9e999",
        "-9e999",
    ),
    *("9223372036854775807", "-9223372036854775808", "CAST(x'ff25' AS TEXT)", "x'00ff2541'", "'it''s %41'"),
    "'a' || char(0, 10) || 'é'",
]
STEPS = [
    "UPDATE orders SET status = {v} WHERE id = {n}",
    "UPDATE orders SET updated_at = {v} WHERE id = {n}",
    "INSERT INTO orders (status) VALUES ({v})",
    "DELETE FROM orders WHERE id = {n}",
    "INSERT INTO lines (order_id, item) VALUES ({n}, {v})",
    "UPDATE lines SET item = {v} WHERE order_id = {n}",
    "DELETE FROM lines WHERE rowid = {n}",
    'REPLACE INTO "odd ""name"" ;" VALUES (\'x\', {n}, {v})',
    'DELETE FROM "odd ""name"" ;" WHERE rowid = {n}',
    "REPLACE INTO codes (code, amount) VALUES (char(96 + {n}), {n})",
    "INSERT INTO codes (code, amount) VALUES ({v}, {v})",
    "INSERT INTO notes VALUES ('note {n}')",
    "DELETE FROM notes WHERE rowid = {n}",
    "VACUUM",
    "ANALYZE",
    "PRAGMA journal_mode = WAL",
    "PRAGMA user_version = {n}",
    "ALTER TABLE orders ADD COLUMN more DEFAULT {n}",
    "ALTER TABLE orders DROP COLUMN updated_at",
    "ALTER TABLE codes RENAME COLUMN amount TO size",
    "ALTER TABLE lines RENAME TO items",
    "DROP TABLE codes; CREATE TABLE codes (code PRIMARY KEY, amount) WITHOUT ROWID",
    "DROP TABLE notes",
    "DROP TRIGGER audit",
    "DROP INDEX by_item",
    "CREATE VIEW paid AS SELECT {n}",
    "CREATE VIRTUAL TABLE boxes USING rtree(id, low, high); INSERT INTO boxes VALUES ({n}, 0, {n})",
    "CREATE TABLE hidden (rowid, oid, x); INSERT INTO hidden VALUES ({v}, {n}, {v})",
]


@pytest.fixture
def shop(tmp_path):
    return run_sql(tmp_path / "shop.db", SHOP)


def logical(path):
    """What a person means by the same data: no rowids, counters or index internals."""
    with closing(connect(path)) as database:
        found = {"version": database.execute("PRAGMA user_version").fetchone()}
        for kind, name, sql in database.execute("SELECT type, name, sql FROM sqlite_master").fetchall():
            if name.startswith(("sqlite_", "notes_", "boxes_")):
                continue
            found[name] = [sql]
            if kind == "table":
                rows = database.execute(f'SELECT * FROM "{name.replace(chr(34), chr(34) * 2)}"')
                found[name] += sorted(map(repr, rows))
        return found


def random_steps(chance):
    templates = chance.choices(STEPS, k=chance.randint(1, 5))
    return [each.format(n=chance.randint(1, 3), v=chance.choice(VALUES)) for each in templates]


def by_steps(steps):
    def act(copy):
        for step in steps:
            with suppress(sqlite3.OperationalError, sqlite3.IntegrityError):
                run_sql(copy, step)

    return act


def check_pair(shop, seed):
    """Returns whether the two end states were equal."""
    chance = random.Random(seed)
    steps = random_steps(chance)
    others = chance.sample(steps, len(steps)) + random_steps(chance)[: chance.randint(0, 1)]
    first, (_, first_data) = rebuilt_exactly(shop, by_steps(steps), lambda path: (dump(path), logical(path)))
    second, (_, second_data) = rebuilt_exactly(
        shop, by_steps(others), lambda path: (dump(path), logical(path))
    )
    assert (mismatches(shop, first, second) == []) == (first_data == second_data), (steps, others)
    assert (mismatches(shop, UNCHANGED, first) == []) == (first_data == logical(shop)), steps
    assert describe(first) or first_data == logical(shop)
    return first_data == second_data


def test_any_change_is_rebuilt_exactly_and_mismatches_only_where_the_data_differs(shop):
    assert {check_pair(shop, seed) for seed in range(25)} == {True, False}


def test_each_row_is_named_with_its_values(shop):
    expected = change_by(shop, "DROP TRIGGER audit; UPDATE orders SET status = 'refunded' WHERE id = 1")
    actual = change_by(
        shop,
        "DROP TRIGGER audit; UPDATE orders SET status = 'PAID' WHERE id = 2;"
        "DELETE FROM lines WHERE rowid = 1;"
        "UPDATE lines SET item = 1.0 WHERE item = 1; DROP TABLE codes",
    )
    assert mismatches(shop, expected, actual) == [
        "missing: table codes",
        "extra: lines (order_id = 2, item = 1.0)",
        "missing: lines (order_id = 1, item = 'cup')",
        "missing: lines (order_id = 2, item = 1)",
        "wrong: orders (id = 2): status is 'PAID', expected 'paid'",
        "wrong: orders (id = 1): status is 'paid', expected 'refunded'",
    ]
    assert describe(expected)[-3:] == [
        ("heading", "orders"),
        ("removed", "id = 1, status = 'paid'"),
        ("added", "id = 1, status = 'refunded'"),
    ]


def test_ignored_columns_hide_their_values_and_never_a_row(shop):
    insert = "INSERT INTO orders (status, updated_at) VALUES ('{}', {});"
    expected = change_by(shop, insert.format("a", 5) + insert.format("b", 5))
    swapped = change_by(shop, insert.format("b", 6) + insert.format("a", 7))
    assert mismatches(shop, expected, swapped, ["orders.id", "UPDATED_AT"]) == []
    assert mismatches(shop, expected, swapped, ["lines.id", "updated_at"])
    twice = change_by(shop, insert.format("b", 6) + insert.format("a", 7) * 2)
    assert mismatches(shop, expected, twice, ["id", "updated_at"]) == ["extra: orders (status = 'a')"]
    assert mismatches(shop, expected, twice, ["orders.*"]) == []


def test_the_spelling_of_a_migration_does_not_matter(shop):
    expected = change_by(shop, "ALTER TABLE codes ADD COLUMN note TEXT DEFAULT 'a'")
    respelled = change_by(shop, "alter table codes add \"note\"   text default 'a'")
    assert expected.files[0].database.tables == []
    assert mismatches(shop, expected, respelled) == []
    assert mismatches(shop, expected, change_by(shop, "ALTER TABLE codes ADD COLUMN note TEXT DEFAULT 'A'"))


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_only_what_was_committed_counts_while_the_agent_holds_its_lock(shop, journal):
    with fresh_copy(shop) as copy, closing(connect(copy)) as agent:
        agent.executescript(
            f"PRAGMA journal_mode = {journal}; PRAGMA cache_size = 1; DELETE FROM codes WHERE code = 'a';"
            "BEGIN EXCLUSIVE; DELETE FROM orders; INSERT INTO lines VALUES (1, zeroblob(500000));"
        )
        change = stored(difference(shop, copy))
    assert mismatches(shop, UNCHANGED, change) == ["missing: codes (code = 'a', amount = 1)"]


def overwrite_a_page(copy):
    with closing(connect(copy)) as database:
        [(page,)] = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'by_item'")
    with copy.open("r+b") as file:
        file.seek(4096 * (page - 1))
        file.write(b"\xff" * 4096)


@pytest.mark.parametrize(
    ("act", "said"),
    [
        (lambda copy: copy.unlink(), "was deleted"),
        (lambda copy: copy.write_text("oops"), "was replaced by a file of 4 bytes"),
        (lambda copy: copy.write_bytes(copy.read_bytes()[:5000]), "was left damaged"),
        (overwrite_a_page, "was left damaged"),
    ],
)
def test_a_ruined_database_is_a_mismatch_and_no_error(shop, act, said):
    change = change_by(shop, act)
    assert damage(change).startswith(f"shop.db {said}")
    assert len(mismatches(shop, UNCHANGED, change)) == 1
    with rebuild(shop, change) as again, pytest.raises(sqlite3.Error):
        run_sql(again, "SELECT * FROM orders")


def test_a_change_fits_the_same_rows_in_other_bytes_and_no_other_data(shop):
    change = change_by(shop, "DELETE FROM orders WHERE id = 3")
    run_sql(shop, "PRAGMA page_size = 1024; VACUUM")
    with rebuild(shop, change) as again:
        assert len(dump(again)["orders"]) == 2
    run_sql(shop, "UPDATE codes SET amount = 9")
    with pytest.raises(StateGone, match="has changed"), rebuild(shop, change):
        pass
    with pytest.raises(StateGone, match="has changed"):
        mismatches(shop, UNCHANGED, change)


def test_a_change_too_large_to_store_is_still_compared_rightly(shop, monkeypatch):
    fill = (
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300) "
        "INSERT INTO orders (status, updated_at) SELECT i, random() FROM n;"
    )
    whole = change_by(shop, fill)
    monkeypatch.setattr(gone, "STORED_BYTES", 3000)
    large = change_by(shop, fill, ["updated_at"])
    assert len(to_line(large)) < 4000
    assert mismatches(shop, whole, large, ["updated_at"]) == []
    one_off = change_by(shop, fill.replace("SELECT i,", "SELECT min(i, 299),"), ["updated_at"])
    assert "too many changes" in mismatches(shop, large, one_off, ["updated_at"])[0]
    assert "300 new, expected none" in mismatches(shop, UNCHANGED, large, ["updated_at"])[0]
    with pytest.raises(StateGone, match="ignore has changed"):
        mismatches(shop, whole, large)
    with pytest.raises(StateGone, match="smaller fixture"), rebuild(shop, large):
        pass


def test_a_key_is_blanked_even_in_a_blob_and_that_state_is_never_graded(shop):
    key = "sk-0123456789abcdefghij"
    keys = Keys([key])
    harmless = change_by(shop, "INSERT INTO codes VALUES (x'00ff', 9e999)")
    assert keys.blank(harmless) is harmless
    leaked = keys.blank(change_by(shop, f"INSERT INTO codes VALUES (x'00ff{key.encode().hex()}', 1)"))
    assert b"[key]" in to_line(leaked)
    assert key.encode() not in to_line(leaked)
    with pytest.raises(StateGone, match="API key"), rebuild(shop, stored(leaked)):
        pass


def test_rows_without_a_key_that_look_alike_are_told_apart(tmp_path):
    notes = run_sql(tmp_path / "notes.db", "CREATE TABLE notes (a, b, c, d, e, f, author)")

    def writes(author):
        long_cells = f"'{'word ' * 20}', " * 6
        return change_by(notes, f"INSERT INTO notes VALUES ({long_cells}'{author}')")

    (line,) = mismatches(notes, writes("Ada"), writes("Bo"))
    assert "'Ada'" in line
    assert "'Bo'" in line
