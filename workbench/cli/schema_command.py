from typing import Literal

import click


@click.command("schema")
@click.argument("kind", type=click.Choice(["suite", "config"]))
def command(kind: Literal["suite", "config"]) -> None:
    """Print a JSON Schema for editors."""
    from workbench.report.printer import print_json
    from workbench.tasks.schema import json_schema

    print_json(json_schema(kind))
