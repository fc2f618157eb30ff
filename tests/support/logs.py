"""Small logs in other tools' formats, written from their documented shapes."""

import io
import json

from workbench.exchange.importers.eval_archive import zipfile

CALL = {"id": "c", "type": "function", "function": {"name": "search", "arguments": '{"q": 1}'}}
CHAT = [
    {"role": "user", "content": "q"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c", "content": "found"},
    {"role": "assistant", "content": "answer"},
]
# (scenario, trial, passed); None is an error. The mean of the scenario means is 62.5.
TRIALS = [
    (0, 0, True),
    (0, 1, True),
    (1, 0, True),
    (1, 1, False),
    (2, 0, False),
    (2, 1, False),
    (3, 0, True),
    (3, 1, None),
]


def inspect_log(version=1, judge="anthropic/claude-haiku-4-5", status="success", trials=TRIALS):
    def sample(scenario, trial, passed):
        usage = {"input_tokens": 10, "input_tokens_cache_read": 5, "output_tokens": 3, "total_tokens": 18}
        call = {"id": "c", "function": "search", "arguments": {"q": 1}}
        scores = {
            "graded": {"value": "C" if passed else "I", "explanation": "the reason"},
            "parts": {"value": {"a": 1, "b": 0.5}},
        }
        record = {
            "id": scenario,
            "epoch": trial + 1,
            "input": f"q{scenario}",
            "target": "t",
            "metadata": {"group": f"g{min(scenario, 2)}", "tags": ["x"]},
            "messages": [
                CHAT[0],
                CHAT[1] | {"tool_calls": [call]},
                CHAT[2],
                {"role": "assistant", "content": "attachment://h"},
            ],
            "attachments": {"h": "answer"},
            "events": [
                {"event": "model", "model": "openai/gpt-5", "output": {"usage": usage}, "working_time": 0.5},
                {"event": "span_begin", "type": "scorer", "name": "graded"},
                {"event": "model", "model": judge, "output": {"usage": usage}},
            ],
        }
        if passed is None:
            return record | {"error": {"message": "it broke"}, "scores": {}}
        return record | {"scores": scores}

    spec = {
        "task": "t",
        "task_version": version,
        "model": "openai/gpt-5",
        "dataset": {"sample_ids": [0, 1, 2, 3]},
        "config": {"epochs": 2},
    }
    lying_header = {"scores": [{"name": "graded", "metrics": {"accuracy": {"value": 0.01}}}]}
    return {
        "version": 2,
        "status": status,
        "eval": spec,
        "results": lying_header,
        "samples": [sample(*each) for each in trials],
    }


def eval_archive(log, killed=False, compression=zipfile.ZIP_ZSTANDARD):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", compression) as archive:
        archive.writestr("_journal/start.json", json.dumps({"version": 2, "eval": log["eval"]}))
        for number, sample in enumerate(log["samples"]):
            archive.writestr(f"samples/{number}.json", json.dumps(sample))
        if not killed:
            archive.writestr(
                "header.json", json.dumps({key: value for key, value in log.items() if key != "samples"})
            )
    return packed.getvalue()


def promptfoo_log(providers=("gpt-5",)):
    def result(provider, scenario, passed):
        assertion = {"type": "llm-rubric", "value": "fine", "metric": "fine", "provider": "claude-haiku-4-5"}
        grading = {
            "pass": passed,
            "componentResults": [{"pass": passed, "reason": "the reason", "assertion": assertion}],
        }
        return {
            "provider": {"id": provider},
            "promptIdx": providers.index(provider),
            "prompt": {"raw": "q"},
            "testCase": {"description": str(scenario), "vars": {"q": scenario}, "assert": [assertion]},
            "response": {"output": "answer", "metadata": {"messages": CHAT}},
            "success": bool(passed),
            "score": float(bool(passed)),
            "error": None if passed else "it broke",
            "failureReason": {True: 0, False: 1, None: 2}[passed],
            "gradingResult": None if passed is None else grading,
        }

    results = [result(provider, scenario, passed) for provider in providers for scenario, _, passed in TRIALS]
    return {
        "results": {"version": 3, "stats": {"successes": 99}, "results": results},
        "config": {"description": "t"},
    }


def pydantic_log():
    parts = [
        {"part_kind": "tool-call", "tool_name": "search", "args": {"q": 1}, "tool_call_id": "c"},
        {"part_kind": "tool-return", "tool_name": "search", "content": "found", "tool_call_id": "c"},
        {"part_kind": "text", "content": "answer"},
    ]
    cases, failures = [], []
    for scenario, trial, passed in TRIALS:
        case = {
            "name": f"{scenario} [{trial + 1}/2]",
            "source_case_name": str(scenario),
            "inputs": f"q{scenario}",
        }
        if passed is None:
            failures.append(case | {"error_message": "it broke"})
        else:
            judged = {
                "LLMJudge": {
                    "value": passed,
                    "reason": "the reason",
                    "source": {"arguments": {"rubric": "fine"}},
                }
            }
            cases.append(
                case
                | {
                    "output": "answer",
                    "assertions": judged,
                    "attributes": {"messages": [{"parts": [part]} for part in parts]},
                }
            )
    return {"name": "r", "dataset_name": "t", "cases": cases, "failures": failures}


def tau_log():
    return [
        {
            "task_id": scenario,
            "trial": trial,
            "reward": float(bool(passed)),
            "traj": CHAT,
            "info": {"error": "it broke"} if passed is None else {},
        }
        for scenario, trial, passed in TRIALS
    ]


def tau2_log():
    def simulation(scenario, trial, passed):
        reward = {
            "reward": float(bool(passed)),
            "nl_assertions": [{"nl_assertion": "fine", "met": passed, "justification": "the reason"}],
        }
        messages = [
            CHAT[0],
            {"role": "assistant", "tool_calls": [{"id": "c", "name": "search", "arguments": {"q": 1}}]},
            *CHAT[2:],
        ]
        ended = "infrastructure_error" if passed is None else "user_stop"
        return {
            "task_id": str(scenario),
            "trial": trial,
            "reward_info": reward,
            "messages": messages,
            "termination_reason": ended,
        }

    return {
        "info": {"agent_info": {"llm": "gpt-5"}},
        "tasks": [],
        "simulations": [simulation(*each) for each in TRIALS],
    }


def plain_rows():
    return [
        {"scenario": scenario, "trial": trial, "score": passed, "reason": "the reason", "messages": CHAT}
        for scenario, trial, passed in TRIALS
    ]


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


DOCUMENTS = {
    "inspect": inspect_log,
    "promptfoo": promptfoo_log,
    "pydantic": pydantic_log,
    "tau": tau_log,
    "tau2": tau2_log,
}
FILES = {name: lambda make=make: json.dumps(make()).encode() for name, make in DOCUMENTS.items()} | {
    "eval": lambda: eval_archive(inspect_log()),
    "old-eval": lambda: eval_archive(inspect_log(), compression=zipfile.ZIP_DEFLATED),
    "windows-json": lambda: b"\xef\xbb\xbf" + json.dumps(tau2_log(), indent=1).replace("\n", "\r\n").encode(),
    "jsonl": lambda: as_lines(plain_rows()),
}
