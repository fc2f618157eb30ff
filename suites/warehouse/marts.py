"""The warehouse: one small SQLite mart for each fixture, made from its seed."""

import random
import sqlite3
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

PLACES = ("North", "South", "East", "West")
PLANS = ("Free", "Team", "Business", "Enterprise")
CHANNELS = ("Search", "Social", "Email", "Referral")
DEVICES = ("Android", "iPhone", "Desktop", "Tablet")
CITIES = ("Lyon", "Porto", "Graz", "Turku")
TEAMS = ("Platform", "Payments", "Mobile", "Growth")

# fixture: (table, measure, dimension, its values, the status that does not count, whether in cents)
MARTS = {
    "revenue": ("orders", "revenue", "region", PLACES, "cancelled", True),
    "refunds": ("refunds", "amount", "region", PLACES, "rejected", True),
    "billing": ("invoices", "amount", "plan", PLANS, "void", True),
    "signups": ("signups", "seats", "channel", CHANNELS, "spam", False),
    "churn": ("cancellations", "seats", "plan", PLANS, "withdrawn", False),
    "support": ("tickets", "minutes", "team", TEAMS, "duplicate", False),
    "shipping": ("shipments", "weight", "depot", CITIES, "test", False),
    "returns": ("returns", "units", "depot", CITIES, "rejected", False),
    "ads": ("campaigns", "spend", "channel", CHANNELS, "draft", True),
    "payroll": ("payslips", "pay", "team", TEAMS, "reversed", True),
    "expenses": ("claims", "amount", "team", TEAMS, "rejected", True),
    "inventory": ("deliveries", "units", "depot", CITIES, "cancelled", False),
    "traffic": ("visits", "pageviews", "device", DEVICES, "bot", False),
    "logs": ("errors", "retries", "team", TEAMS, "test", False),
    "deploys": ("deploys", "minutes", "team", TEAMS, "dry-run", False),
    "leads": ("leads", "value", "channel", CHANNELS, "spam", True),
    "renewals": ("renewals", "value", "plan", PLANS, "draft", True),
    "trials": ("trials", "seats", "region", PLACES, "internal", False),
    "payouts": ("payouts", "amount", "region", PLACES, "bounced", True),
    "energy": ("readings", "consumption", "site", CITIES, "faulty", False),
    "fleet": ("trips", "distance", "depot", CITIES, "test", False),
    "hiring": ("interviews", "minutes", "team", TEAMS, "cancelled", False),
    "downloads": ("downloads", "megabytes", "device", DEVICES, "bot", False),
    "surveys": ("responses", "points", "plan", PLANS, "partial", False),
    "donations": ("gifts", "amount", "channel", CHANNELS, "bounced", True),
    "storage": ("uploads", "gigabytes", "plan", PLANS, "aborted", False),
    "calls": ("calls", "minutes", "site", CITIES, "dropped", False),
    "training": ("workshops", "attendees", "site", CITIES, "cancelled", False),
}
FIRST_DAY, DAYS, ROWS = date(2026, 1, 1), 212, 900


def build(path, seed):
    """The workbench names the file after its fixture."""
    table, measure, dimension, names, ignored, in_cents = MARTS[Path(path).name]
    # Only random() keeps its stream across Python versions, and a pin needs the same rows everywhere.
    draw = random.Random(seed).random
    rows = [
        (
            str(FIRST_DAY + timedelta(int(draw() * DAYS))),
            int(draw() * len(names)),
            ignored if draw() < 0.15 else "ok",
            1 + int(draw() ** 2 * (90_000 if in_cents else 120)),
        )
        for _ in range(ROWS)
    ]
    notes = [
        f"Leave out rows with status '{ignored}'.",
        *([f"{measure} is stored in cents; report whole currency units."] if in_cents else []),
        f"{dimension}s keeps history; join on current = 1.",
        "Weeks run Monday to Sunday.",
        "Quarters are fiscal: Q1 is February to April, Q2 is May to July.",
    ]
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE {table} (day TEXT, {dimension}_id INT, status TEXT, {measure} INT)")
        database.execute(f"CREATE TABLE {dimension}s (id INT, name TEXT, current INT)")
        database.execute("CREATE TABLE notes (note TEXT)")
        database.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", rows)
        history = [(number, name, 0) for number, name in enumerate(names) if number % 2 == seed % 2]
        current = [(number, name, 1) for number, name in enumerate(names)]
        database.executemany(f"INSERT INTO {dimension}s VALUES (?, ?, ?)", history + current)
        database.executemany("INSERT INTO notes VALUES (?)", [(note,) for note in notes])
