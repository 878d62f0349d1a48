"""The Typer application, which imports each command's module on demand."""

from importlib import import_module
from typing import Annotated, Any

import typer

from memorability import __version__
from memorability.cli.help_format import GroupedCommands, PlainCommand

# In the order of the help text. Each is a function or a Typer group, in the module of its name.
_COMMANDS_BY_HEADING = {
    "Score": ("score", "explain"),
    "Edit": ("select", "timeline", "compare", "pick", "report"),
    "Work with human scores": ("study", "download", "trials", "describe", "match", "features"),
    "Train and evaluate": ("train", "evaluate", "submit"),
    "Deploy": ("serve", "prepare"),
}
_HEADING_BY_COMMAND = {
    name: heading for heading, names in _COMMANDS_BY_HEADING.items() for name in names
}


class _LazyCommands(GroupedCommands):
    """Loads only the command that runs, which saves 60 ms, unless all of them must be listed."""

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name in _HEADING_BY_COMMAND:
            return _load_command(cmd_name)
        self._load_all_commands()  # to suggest a similar name
        return None

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_HEADING_BY_COMMAND)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        self._load_all_commands()
        super().format_commands(ctx, formatter)

    def _load_all_commands(self) -> None:
        self.commands = {name: _load_command(name) for name in _HEADING_BY_COMMAND}


def _load_command(name: str) -> Any:
    command = getattr(import_module(f"memorability.cli.{name}"), name)
    heading = _HEADING_BY_COMMAND[name]
    command_app = typer.Typer(add_completion=False, rich_markup_mode=None)
    if isinstance(command, typer.Typer):
        command_app.add_typer(command, name=name, rich_help_panel=heading)
        return typer.main.get_group(command_app).commands[name]
    command_app.command(cls=PlainCommand, rich_help_panel=heading)(command)
    return typer.main.get_command(command_app)


app = typer.Typer(
    cls=_LazyCommands,
    no_args_is_help=True,
    rich_markup_mode=None,  # plain help prints in half the time
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"memorability {__version__}")
        raise typer.Exit


@app.callback()
def _parse_global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Predict how well people will remember a video, minutes and days later.

    \b
    Examples:
      memorability score advert.mp4
      memorability report cut-a.mp4 cut-b.mp4 -o report.html
      memorability train my-game/ --recipe best -o my-model
    """
