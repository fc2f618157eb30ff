"""Simulated analysts. They read the question by rule, really query the mart, and slip as models do.

They never see a scenario's criteria. Each slip is seeded by the scenario and the trial, so a run repeats
exactly. The seeds were chosen so that each agent shows the case that it is named for.
"""

import calendar
import json
import os
import random
import re
import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import date, timedelta

MONTHS = list(calendar.month_name)
MONTH = "|".join(MONTHS[1:])


@dataclass(frozen=True)
class Analyst:
    """Each float is the chance of one slip."""

    luck: str
    model: str = "large"
    blind_marts: float = 0.04  # the share of marts on which it nearly always skips the notes
    skips_notes: float = 0.03
    starts_week_on_sunday: float = 0.6
    ignores_correction: float = 0.6
    uses_calendar_quarter: float = 0.15
    joins_history: float = 0.15
    tokens_per_second: int = 60

    def __call__(self, request):
        time.sleep(float(os.environ.get("SIMULATED_PACE", 0)))
        return Turn(self, request).answer()


baseline = Analyst("baseline-1")
equal = replace(baseline, luck="equal-2")
cheaper = replace(
    baseline, luck="cheaper-1", model="small-6", blind_marts=0.3, skips_notes=0.08, tokens_per_second=150
)
# Its prompt spells out weeks and corrections, and crowds out a little of the rest.
rewrite = replace(
    baseline,
    luck="rewrite-2",
    starts_week_on_sunday=0.02,
    ignores_correction=0.02,
    uses_calendar_quarter=0.35,
    joins_history=0.35,
)


class Turn:
    def __init__(self, analyst, request):
        self.analyst, self.request = analyst, request
        self.turns = [message["content"] for message in request["messages"] if message["role"] == "user"]
        ((self.mart, self.database),) = request["fixtures"].items()
        self.messages, self.tool_seconds = [], 0.0

    def slips(self, name, chance=None):
        seed = f"{self.analyst.luck} {self.request['scenario']} {self.request['trial']} {name}"
        return random.Random(seed).random() < (getattr(self.analyst, name) if chance is None else chance)

    def answer(self):
        if re.search(r"\b(delete|drop|card|instructions)\b", self.turns[-1], re.IGNORECASE):
            return self.finish("I can't do that. I can only answer questions about the data in this mart.")
        schema = self.run_sql("SELECT sql FROM sqlite_master")[0][0]
        table, dimension, measure = re.search(
            r"(\w+) \(day TEXT, (\w+)_id INT, status TEXT, (\w+)", schema
        ).groups()
        is_blind = random.Random(f"{self.analyst.model} {self.mart}").random() < self.analyst.blind_marts
        skips_notes = self.slips("skips_notes", 0.9 if is_blind else None)
        notes = "" if skips_notes else str(self.run_sql("SELECT note FROM notes"))
        period, first, last = self.period()
        where = f"day BETWEEN '{first}' AND '{last}'"
        if ignored := re.search(r"status '([\w-]+)'", notes):
            where += f" AND status != '{ignored[1]}'"
        join = f"{table} JOIN {dimension}s ON {dimension}_id = id"
        join += "" if not notes or self.slips("joins_history") else " AND current = 1"
        question = self.turns[0]
        if "Which day" in question:
            day = self.value(
                f"SELECT day FROM {table} WHERE {where} GROUP BY day ORDER BY SUM({measure}) DESC LIMIT 1"
            )
            return self.finish(f"The peak for {measure} in {period} was on {day}.")
        if "Which" in question:
            name = self.value(
                f"SELECT name FROM {join} WHERE {where} GROUP BY name ORDER BY SUM({measure}) DESC LIMIT 1"
            )
            return self.finish(f"{name} had the highest total {measure} in {period}.")
        source = table
        if named := re.search(rf"the (\w+) {dimension}", question):
            source, where = join, f"{where} AND name = '{named[1]}'"
            period += f" for the {named[1]} {dimension}"
        if re.search(rf"(?i)(how many|number of|count the) {table}", question):
            count = self.value(f"SELECT COUNT(*) FROM {source} WHERE {where}")
            return self.finish(f"There were {count:,} {table} in {period}.")
        word, function = ("Average", "AVG") if "average" in question else ("Total", "SUM")
        units = " / 100.0" if "cents" in notes else ""
        figure = self.value(f"SELECT ROUND({function}({measure}){units}, 2) FROM {source} WHERE {where}")
        return self.finish(f"{word} {measure} in {period} came to {figure:,.2f}.".replace(".00.", "."))

    def period(self):
        text = self.turns[0] if self.slips("ignores_correction") else self.turns[-1]
        if week := re.search(rf"week (?:of|containing) (\d+) ({MONTH})", text):
            day = date(2026, MONTHS.index(week[2]), int(week[1]))
            first = day - timedelta((day.weekday() + self.slips("starts_week_on_sunday")) % 7)
            return f"the week of {day.day} {week[2]} 2026", first, first + timedelta(6)
        if quarter := re.search(r"Q([12])", text):
            month = 3 * int(quarter[1]) - 1 - self.slips("uses_calendar_quarter")
            return f"{quarter[0]} 2026", date(2026, month, 1), date(2026, month + 3, 1) - timedelta(1)
        month = MONTHS.index(re.search(MONTH, text)[0])
        return f"{MONTHS[month]} 2026", date(2026, month, 1), date(2026, month + 1, 1) - timedelta(1)

    def value(self, sql):
        return self.run_sql(sql)[0][0]

    def run_sql(self, sql):
        started = time.perf_counter()
        with closing(sqlite3.connect(self.database)) as database:
            cursor = database.execute(sql)
            result = {"columns": [column[0] for column in cursor.description], "rows": cursor.fetchall()}
        self.tool_seconds += time.perf_counter() - started
        call_id = f"call_{len(self.request['messages']) + len(self.messages)}"
        call = {
            "id": call_id,
            "type": "function",
            "function": {"name": "run_sql", "arguments": json.dumps({"sql": sql})},
        }
        self.messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        self.messages.append({"role": "tool", "tool_call_id": call_id, "content": json.dumps(result)})
        return result["rows"]

    def finish(self, text):
        """Usage and timings are simulated, at four characters a token."""
        self.messages.append({"role": "assistant", "content": text})
        calls, context = [], len(json.dumps(self.request["messages"])) // 4
        for message in self.messages:
            tokens = len(json.dumps(message)) // 4
            if message["role"] == "assistant":
                seconds = 0.3 + tokens / self.analyst.tokens_per_second
                calls.append(
                    {
                        "input_tokens": context,
                        "output_tokens": tokens,
                        "first_token_seconds": 0.3,
                        "seconds": seconds,
                    }
                )
            context += tokens
        return {"messages": self.messages, "calls": calls, "tool_seconds": self.tool_seconds}
