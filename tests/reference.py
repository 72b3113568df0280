"""docs/reference.md, from the code. After adding to the public surface on purpose: python tests/reference.py"""

import inspect
import tomllib
from importlib import import_module
from pathlib import Path

import gymnasium
import typer.main

import tindahan_env
from tindahan_env.agents.loading import BUILT_IN
from tindahan_env.cli import app
from tindahan_env.core.games import GAMES
from tindahan_env.eval.analysis.advice import Choice

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "reference.md"
MODULES = ("tindahan_env", "tindahan_env.agents", "tindahan_env.eval", "tindahan_env.train", "tindahan_env.openspiel")
MADE_BY_USERS = ("Batch", "Ismcts")  # other classes only come back from calls
HEAD = """# Reference

This is the whole public surface, and all else is private. The [changelog](../CHANGELOG.md) gives the upgrade step for
any change to it. `help()` and `--help` say more of each name, and the [manual](../README.md#manual) shows them in use.
Bad input raises `ValueError` in Python, and exits with 2 on the command line.
"""


def parameters(function, skip=("self",)):
    signature = inspect.signature(function)
    kept = [item.replace(annotation=item.empty) for name, item in signature.parameters.items() if name not in skip]
    return str(signature.replace(parameters=kept, return_annotation=signature.empty))


def summary(text):
    return " ".join(inspect.cleandoc(text or "").split("\n\n")[0].split())


def quoted(names):
    return ", ".join(f"`{name}`" for name in names)


def members(kind):
    names = {*getattr(kind, "__dataclass_fields__", ()), *getattr(kind, "_fields", ())}
    names |= {name for base in kind.__mro__ if base.__module__.startswith("tindahan_env") for name in vars(base)}
    for name in sorted(name for name in names if name[0] != "_"):
        member = getattr(kind, name, None)
        yield name + parameters(member) if inspect.isfunction(member) else name


def table(heads, rows):
    lines = [f"| {' | '.join(cells)} |" for cells in (heads, *rows)]
    return "\n".join(["", lines[0], "|---" * len(heads) + "|", *lines[1:], ""])


def names_in(module):
    for name in module.__all__:
        thing = getattr(module, name)
        if inspect.isclass(thing):
            about = "" if (thing.__doc__ or "").startswith(f"{name}(") else summary(thing.__doc__)
            call = parameters(thing) if name in MADE_BY_USERS else ""
            yield f"`{name}{call}`", f"{about} Members: {quoted(members(thing))}.".strip()
        elif callable(thing):
            yield f"`{name}{parameters(thing)}`", summary(thing.__doc__)


def commands():
    for name, command in typer.main.get_command(app).commands.items():
        arguments = [item.name.upper() for item in command.params if item.param_type_name == "argument"]
        flags = [flag for item in command.params if item.param_type_name == "option" for flag in item.opts]
        yield f"`{' '.join([name, *arguments])}`", summary(command.help), quoted(sorted(flags))


def returned():
    """What the manual teaches of objects that come back from calls, and whose classes have no public name."""
    vector = gymnasium.make_vec("tindahan_env/Tindahan-v0")
    learners = gymnasium.make("tindahan_env/Tindahan-v0").unwrapped, vector.unwrapped, tindahan_env.make_sb3_vec_env(1)
    for source, things, names in (
        ("`env().unwrapped`", [tindahan_env.env().unwrapped], ["state", "view"]),
        ("a Gymnasium environment's `unwrapped`, and a `VecEnv`", learners, ["action_masks", "set_opponents"]),
        ("a model as an agent, and `pretrained`", [tindahan_env.agents.load("pretrained")], ["policy", "value"]),
        ('`agents.load("random")`', [tindahan_env.agents.load("random")], ["policy"]),
        ('`agents.load("search")`', [tindahan_env.agents.load("search")], ["values"]),
    ):
        for name in names:
            (call,) = {name + parameters(getattr(thing, name)) for thing in things}
            yield source, f"`{call}`", summary(getattr(things[0], name).__doc__)
    yield "each move in an `Advice`", quoted(members(Choice)), summary(Choice.__doc__)


def games():
    for name, game in GAMES.items():
        ids = [f"tindahan_env/{name}-v{game.layout.version}"]
        ids += [key for key, spec in gymnasium.registry.items() if spec.kwargs.get("game") == name]
        options = (f"{option.name}={option.default}" for option in game.options)
        yield f"`{name}`", quoted(ids), quoted(options), quoted(game.view_arrays)


def page():
    parts = [HEAD]
    for name in MODULES:
        parts += [f"## `{name}`\n" + table(("name", "is"), names_in(import_module(name)))]
    agents = [[f"`{name}`", parameters(make, skip=("seed",)).strip("()")] for name, make in BUILT_IN.items()]
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    extras = [(f"`{name}`", quoted(needs)) for name, needs in extras.items() if name not in ("dev", "bench")]
    parts += [
        "## Objects that calls return\n" + table(("of", "member", "is"), returned()),
        "## Commands\n" + table(("`tindahan`", "does", "flags"), commands()),
        "## Games\n" + table(("game", "PettingZoo and Gymnasium ids", "rules", "adds to `View`"), games()),
        "## Built-in agents\n" + table(("name", "settings"), ([name, text and f"`{text}`"] for name, text in agents)),
        "## Extras\n" + table(("extra", "installs"), extras),
    ]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page())
