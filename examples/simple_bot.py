"""A bot for either game, one decision at a time: tindahan eval examples/simple_bot.py:choose random"""


def choose(position):
    legal, now = position["legal"], position["now"]
    cards = [move for move in legal if move[1:].isdigit()]  # such as "D7", the durian 7
    cards.sort(key=lambda card: int(card[1:]))
    if not cards:  # in Bastos: change a value, or declare trump
        return legal[0]
    if now["led"] is None:
        return cards[-1]
    strong = [card for card in cards if card[0] in (now["led"], now["trump"])]
    if "seller" in legal and not strong:
        return "seller"
    return strong[-1] if strong else cards[0]
