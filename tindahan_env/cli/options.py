"""The flags that several commands share."""

import functools
import inspect
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Annotated, Any, get_args

import typer
from typer.models import ArgumentInfo

from tindahan_env.support import defaults
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.games import GAME_HELP
from tindahan_env.support.reading import plain_name, read_count, read_file_path, read_path, read_real, read_setting
from tindahan_env.support.trust import trusting

AGENT_HELP = (
    "An agent: random, greedy, heuristic, montecarlo, pretrained, search, a model or run folder, "
    "file.py:Name or module:Name (a class or a function) or exec:COMMAND. Put LABEL= in front to name it in the report."
)

Game = Annotated[str, typer.Option(help=GAME_HELP)]
Players = Annotated[int, typer.Option(help="The number of players, from 3 to as many as the game takes.")]
GameIfGiven = Annotated[str | None, typer.Option(help=f"{GAME_HELP} The default is {defaults.GAME}.")]
PlayersIfGiven = Annotated[int | None, typer.Option(help=f"The number of players, by default {defaults.PLAYERS}.")]
Rule = Annotated[
    list[str] | None, typer.Option(metavar="KEY=VALUE", help="A rule option, as in sellers=6. Repeatable.")
]
Match = Annotated[bool, typer.Option("--match", help="Play whole matches. Every count of deals then counts matches.")]
Seed = Annotated[int, typer.Option(help="The seed for the deals and for the agents' random choices.")]
Deals = Annotated[int, typer.Option(help="How many deals. Each is played from every seat.")]
Workers = Annotated[int, typer.Option(help="Worker processes to play in. The result does not depend on how many.")]
Ray = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Play on a Ray cluster: its HOST:PORT, auto, or local for a new one."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Csv = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the result as CSV.")]
Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a self-contained report with plots.")]
Record = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save the deals that were played, as a .jsonl file of records.")
]
_TRUST_HELP = {
    "code": "Let a file run the code that it names: a model's class, or a bot in a saved game or a run.",
    "pickle": "Load Stable-Baselines3 .zip files, which can run code.",
}
MoveTimeout = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS",
        help="The time that a bot has for each move. Given, it also puts Python bots on the clock.",
        show_default=f"{defaults.MOVE_TIMEOUT:g} for exec: bots",
    ),
]
TimeBank = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="The time that a bot has for all its moves in one deal.")
]
BotLog = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Keep what each bot prints here, in a file named after its label.")
]
StartupTimeout = Annotated[
    float, typer.Option(metavar="SECONDS", help="The extra time that it has for its first move.")
]


def rules_from(flags: Iterable[str] | None) -> dict[str, Any]:
    """Of a rule that is given twice the last counts, as with any flag."""
    pairs = (read_setting(item, "--rule", "KEY=VALUE, as in sellers=6 or stall_prizes=4,2") for item in flags or ())
    return {plain_name(key): value for key, value in pairs}


def _parser(read: Callable[[str], object], wanted: str) -> Callable[[object], object]:
    def parse(text: object) -> object:
        try:
            value = read(text) if isinstance(text, str) else text  # a default comes here too
        except InputError as error:
            raise typer.BadParameter(str(error)) from None
        if value is None:
            raise typer.BadParameter(f"{brief(text)} is not {wanted}.")
        return value

    return parse


def _plain_types(kind: object) -> set[object]:
    """`Path` and `None`, for `list[Path] | None`."""
    return {plain for part in get_args(kind) for plain in _plain_types(part)} or {kind}


def read_as_typed(command: Callable[..., None]) -> None:
    """Have `support.reading` read each of the command's counts, numbers and paths."""
    for parameter in inspect.signature(command).parameters.values():
        kind, info = get_args(parameter.annotation)
        kinds = _plain_types(kind)
        if int in kinds:
            info.parser = _parser(read_count, "a whole number. Write it like 2000, 2,000, 2e3 or 2k")
            info.metavar = info.metavar or "N"
        elif float in kinds:
            info.parser = _parser(read_real, "a number. Write it like 1.5 or 3e-4, with no comma")
            info.metavar = info.metavar or "NUMBER"
        elif Path in kinds:
            info.metavar = info.metavar or (parameter.name.upper() if isinstance(info, ArgumentInfo) else "PATH")
            info.parser = _parser(functools.partial(read_file_path if info.metavar == "FILE" else read_path, "It"), "")


def taking(command: Callable[..., None], parameters: list[inspect.Parameter]) -> Callable[..., None]:
    """`command`, described to typer as taking these parameters."""
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of a dataclass as flags, in place of the command's first parameter, which is one."""
    first, *own = inspect.signature(command).parameters.values()
    fields = inspect.signature(first.annotation).parameters

    @functools.wraps(command)
    def flat(**given: object) -> None:
        command(first.annotation(**{name: given.pop(name) for name in fields}), **given)

    return taking(flat, [*own, *fields.values()])


def with_trust(command: Callable[..., None], kinds: Collection[str]) -> Callable[..., None]:
    """Add a flag for each of these kinds of trust. It covers all that the command loads."""
    flags = [
        inspect.Parameter(
            f"trust_{kind}",
            inspect.Parameter.KEYWORD_ONLY,
            default=False,
            annotation=Annotated[bool, typer.Option(f"--trust-{kind}", help=_TRUST_HELP[kind])],
        )
        for kind in kinds
    ]

    @functools.wraps(command)
    def trusted(**given: object) -> None:
        with trusting(**{kind: given.pop(f"trust_{kind}") for kind in kinds}):
            command(**given)

    return taking(trusted, [*inspect.signature(command).parameters.values(), *flags])
