"""A scene as plain text."""

from collections.abc import Sequence

from tindahan_env.core.cardplay.cards import FRUIT_NAMES
from tindahan_env.render.scene import Scene


def _labels(scene: Scene, names: Sequence[str] = ()) -> list[str]:
    names = names or [f"player_{seat}" for seat in range(len(scene.hands))]
    return [f"{'>' if seat == scene.to_move else ' '} {name}" for seat, name in enumerate(names)]


def board_lines(scene: Scene, names: Sequence[str] = ()) -> list[str]:
    def row(label: str, cells: list[str], note: str = "") -> str:
        return f"{label:<11}{''.join(cell.center(11) for cell in cells)} {note}".rstrip()

    board = scene.board
    seats = zip(_labels(scene, names), board.cells, scene.notes, strict=True)
    return [
        row(board.title, list(FRUIT_NAMES[: len(board.fruits)])),
        row("", board.fruits),
        *(row(label, [cell or "." for cell in cells], note) for label, cells, note in seats),
    ]


def as_text(scene: Scene) -> str:
    lines = [scene.title, "", *board_lines(scene), "", "hands"]
    for label, hand in zip(_labels(scene), scene.hands, strict=True):
        lines.append(f"{label}  {' '.join(map(scene.name, hand))}".rstrip())
    lines.append("")
    for trick in scene.tricks:
        lines.append(f"{trick.label}: {', '.join(f'player_{seat} {scene.name(move)}' for seat, move in trick.moves)}")
    return "\n".join([*lines, scene.status])
