import click


@click.command("schema")
@click.argument("kind", type=click.Choice(["suite", "config"]))
def command(kind: str) -> None:
    """Print a JSON Schema for editors."""
    from workbench.records.config import Config
    from workbench.records.suite import SuiteFile
    from workbench.report.printer import print_json

    print_json((SuiteFile if kind == "suite" else Config).model_json_schema())
