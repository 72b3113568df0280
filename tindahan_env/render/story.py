"""A record, told trick by trick."""

from tindahan_env.core.cardplay.cards import CARD_NAMES, FRUIT_NAMES, NONE
from tindahan_env.formats.documents import write_setup
from tindahan_env.formats.records import Record, dealt, turns
from tindahan_env.render.scene import scene_of
from tindahan_env.render.text import board_lines


def story_of(record: Record) -> str:
    setup, deals = record.setup, dealt([record])
    game, deal = setup.game, deals.state_of(0)
    description = [
        f"{setup.players} players",
        *(f"{key}={value}" for key, value in write_setup(setup)["rules"].items()),
    ]
    description += [f"{key} {record.extras[key]}" for key in ("match", "deal") if key in record.extras]
    description += [] if record.trump is None else [f"{FRUIT_NAMES[record.trump]} is trump"]
    lines = [f"{game.name.title()}, {', '.join(description)}"]
    for seat, hand in enumerate(record.hands):
        agent = f"  ({record.extras['agents'][seat]})" if "agents" in record.extras else ""
        lines.append(f"  player_{seat}  {' '.join(CARD_NAMES[card] for card in sorted(hand))}{agent}")

    opening: list[str] = []
    told: list[str] = []

    def tell_if_finished() -> None:
        """Moves that come before any card is on the table, and are in no trick, are told as the opening."""
        if told and deal.trick_count == 0 and (deal.trick == NONE).all():
            opening.append(told.pop())
        elif told and (deal.trick == NONE).all():
            if opening:
                lines.append(f"  Opening:  {', '.join(opening)}")
                opening.clear()
            winner = "nobody" if deal.last_winner == NONE else f"player_{deal.last_winner}"
            lines.append(f"  Trick {deal.trick_count:>2}: {', '.join(told)}. Won by {winner}.")
            told.clear()

    for _, moves in turns(deals, [record]):
        tell_if_finished()
        told.append(f"player_{deal.seat} {game.move_names[moves[0]]}")
    tell_if_finished()

    lines += [f"  {line}".rstrip() for line in board_lines(scene_of(deals, 0))]
    for seat, parts in enumerate(deals.score_parts()[0]):
        detail = ", ".join(
            f"{name} {points:+d}" for name, points in zip(game.score_parts, parts, strict=True) if points
        )
        lines.append(f"  player_{seat} scores {record.scores[seat]}{f': {detail}' if detail else ''}")
    return "\n".join(lines)
