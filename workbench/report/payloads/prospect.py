"""The JSON of --dry-run."""

from workbench.report.payloads.parts import Json
from workbench.tasks.running import Prospect


def prospect_payload(prospect: Prospect) -> Json:
    return {
        "dry_run": True,
        "suite": prospect.suite,
        "scenarios": prospect.scenarios,
        "calls": prospect.calls,
        "cost": prospect.cost,
        "baseline": prospect.predicted_by.id if prospect.predicted_by else None,
        "runs": [
            {
                "name": each.name,
                "model": each.model,
                "calls": each.calls,
                "model_calls": each.model_calls,
                "cost": each.cost,
                "spend": {"agent": each.agent_cost, "judge": each.judge_cost, "user": each.user_cost},
            }
            for each in prospect.forecasts
        ],
    }
