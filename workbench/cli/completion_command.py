import click
from click.shell_completion import get_completion_class

from workbench.cli import COMPLETION_VARIABLE


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print a shell completion script.

    Add to your shell's profile: eval "$(workbench completion bash)"
    """
    completion = get_completion_class(shell)
    assert completion is not None
    click.echo(completion(context.find_root().command, {}, "workbench", COMPLETION_VARIABLE).source())
