"""A scene as a piece of HTML that carries its own style, for a notebook or a report."""

import html

import jinja2

from tindahan_env.core.cardplay.cards import FRUIT_NAMES
from tindahan_env.formats.records import Record, dealt
from tindahan_env.render.picture import FRUIT_COLOURS
from tindahan_env.render.scene import Scene, scene_of
from tindahan_env.render.story import story_of

_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True)


def as_html(scene: Scene) -> str:
    return _TEMPLATES.get_template("scene.html").render(scene=scene, fruits=FRUIT_NAMES, colours=FRUIT_COLOURS)


def record_html(record: Record) -> str:
    """The hands as they were dealt, and then the play."""
    return f"{as_html(scene_of(dealt([record]), 0))}<pre>{html.escape(story_of(record))}</pre>"
