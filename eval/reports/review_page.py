"""A review as one HTML file: each deal trick by trick, then its marked moves as their seats saw them."""

from html import escape

from tindahan_env.core.cardplay.cards import CARDS, FRUIT_NAMES, fruit_of
from tindahan_env.eval.reports.pages import html_table, page, paragraphs
from tindahan_env.eval.reports.review_text import NOTHING_MARKED, Mistake, deal_title, footer_of, mistakes, seat_rows
from tindahan_env.formats.records import Record, dealt, turns
from tindahan_env.render.picture import FRUIT_COLOURS
from tindahan_env.support.types import Document

_STYLE = """
section { align-items: start }
.move { display: inline-block; min-width: 1.7rem; margin: .1rem; padding: .1rem .35rem; border-radius: .3rem;
        border: 1px solid #0003; background: #eef1ef; color: #1d2320; text-align: center; font-weight: 600 }
.made, .best { margin: .2rem .3rem; outline-offset: 1px }
.made { outline: 2px dashed #a8321c }
.best { outline: 3px solid #14543c }
a { color: #a8321c; text-decoration: none; font-weight: 600 }
.tricks td, .tricks th { text-align: left; padding: .1rem .5rem }
.tricks small { color: #5b655f; margin-left: .6rem }
article { margin: 1rem 0; padding: .3rem 1rem .8rem; border-left: 4px solid #a8321c; background: #faf8f4 }
article:target { background: #fdf1d0 }
h3 { font-size: 1rem; margin: .5rem 0 }
""" + "".join(f".{name} {{ background: {colour} }}\n" for name, colour in zip(FRUIT_NAMES, FRUIT_COLOURS, strict=True))


def _chip(move: int, name: str, mark: str = "") -> str:
    fruit = FRUIT_NAMES[fruit_of(move)] if 0 <= move < CARDS else ""
    return f'<span class="move {fruit} {mark}">{escape(name)}</span>'


def _tricks(deal: Document, record: Record) -> str:
    """A row for each trick, with its moves in order. A marked move links to its account."""
    marked = {entry["index"]: entry for entry in deal["moves"] if entry["marked"]}
    deals, rows = dealt([record]), dict[int, list[str]]()
    state = deals.record(0)
    for index, (_, (move,)) in enumerate(turns(deals, [record])):
        chip = _chip(move, record.setup.game.move_names[move], "made" if index in marked else "")
        if index in marked:
            chip = f'<a href="#move-{deal["line"]}-{index}">{chip}-{marked[index]["cost"]:.1f}</a>'
        rows.setdefault(int(state.trick_count) + 1, []).append(f"<small>{state.seat}</small>{chip}")
    lines = "".join(f"<tr><td>{trick}</td><td>{' '.join(moves)}</td></tr>" for trick, moves in rows.items())
    return f'<table class="tricks"><tr><th>trick</th><th>each seat and its move</th></tr>{lines}</table>'


def _account(mistake: Mistake, line: int) -> str:
    scene, entry = mistake.scene, mistake.entry
    made, best = (scene.move_names.index(entry[key]) for key in ("move", "best"))
    marks = {made: "made", best: "best"}

    def chips(moves: list[int], marks: dict[int, str]) -> str:
        return "".join(_chip(move, scene.name(move), marks.get(move, "")) for move in moves)

    fruits = [f"{FRUIT_NAMES[fruit]} {f'({note})' if note else ''}" for fruit, note in enumerate(scene.board.fruits)]
    board = [[f"player_{seat}", *cells, scene.notes[seat]] for seat, cells in enumerate(scene.board.cells)]
    return (
        f'<article id="move-{line}-{entry["index"]}"><h3>{escape(mistake.headline)}</h3>\n'
        f"<p>Chose {chips([made], marks)} Better {chips([best], marks)} Trump: {mistake.trump}</p>\n"
        f"<p>In the trick {chips([move for _, move in mistake.table], {}) or 'nothing yet'}</p>\n"
        f"<p>Holding {chips(mistake.hand, marks)}</p>\n"
        f"<section>{html_table([[scene.board.title, *fruits, ''], *board])}</section></article>"
    )


def review_html(review: Document, records: list[Record]) -> str:
    body = paragraphs([footer_of(review)])
    for deal, record in zip(review["deals"], records, strict=True):
        body.append(f"<h2>{escape(deal_title(deal))}</h2>")
        body.append(f"<section>{_tricks(deal, record)}{html_table(seat_rows(deal, record, review['seat']))}</section>")
        body += [_account(mistake, deal["line"]) for mistake in mistakes(deal, record)] or paragraphs([NOTHING_MARKED])
    return page(f"Review of {len(records)} {'deal' if len(records) == 1 else 'deals'}", body, _STYLE)
