from typing import TYPE_CHECKING

import click

from workbench.cli import options as flags

if TYPE_CHECKING:
    from workbench.tasks.searching import ImportOptions


@click.command("search")
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--run",
    "runs",
    multiple=True,
    metavar="RUN",
    shell_complete=flags.runs,
    help="Search only this. Repeatable.",
)
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    default=100,
    show_default=True,
    help="Matches to list. All are counted.",
)
@flags.importing
@flags.as_json
def command(
    query: tuple[str, ...], runs: tuple[str, ...], limit: int, imports: "ImportOptions", as_json: bool
) -> None:
    """Find traces by their messages, tool calls, reasons and notes.

    QUERY has words, "phrases", tool:NAME, role:user, mode:NAME, tag:NAME and is:failed. A trace must meet
    them all. With role:, the words count only in that role's steps.
    """
    from workbench.report.payloads.search import search_payload
    from workbench.report.printer import print_json, warn_all
    from workbench.report.search import IndexProgress, print_search
    from workbench.tasks.searching import required_query, searcher_here

    parsed = required_query(" ".join(query))
    search = searcher_here(runs, imports).search(parsed, limit)
    with IndexProgress(search) as progress:
        if as_json:
            matches = list(search.matches())
            progress.clear()
            print_json(search_payload(search, matches))
        else:
            print_search(search, progress)
        told = search.notes
        warn_all(told)
        search.finish_index()
    warn_all(note for note in search.notes if note not in told)
