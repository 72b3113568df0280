"""The web application in this process, and a person who uses it without a browser."""

from tindahan_env.agents.entrants import Entrant
from tindahan_env.play.compiling import Compiling
from tindahan_env.play.opponents import Opponent
from tindahan_env.play.saved_games import SavedGames
from tindahan_env.web.app import make_app
from tindahan_env.web.tables import Tables

SEED = 987_654_321
SEATING = {"game": "tindahan", "players": 4, "seat": 0, "opponents": ["random"]}


class Site:
    """A second one with the same `file` is the server after a restart."""

    def __init__(self, agent="random", file=None, more=(), seed=SEED):
        opponents = [Opponent(entrant, 0) for entrant in (Entrant(agent, "random"), *more)]
        self.tables, self.file, self.complaints = Tables(seed, SavedGames(file), opponents), file, []
        self.compiler = Compiling(self.complaints.append)
        self.app = make_app(self.tables, SEATING, self.complaints.append, self.compiler)
        self.client = self.app.test_client()

    def sit(self, **choices):
        return self.client.post("/api/tables", json=SEATING | choices).json

    def post(self, state, step, **more):
        return self.app.test_client().post(f"/api/tables/{state['id']}/{step}", json={"turn": state["turn"], **more})

    def get(self, state, rest=""):
        return self.app.test_client().get(f"/api/tables/{state['id']}{rest}?turn={state['turn']}")

    def play(self, state, moves=1000):
        """The first legal move, so many times or to the end of the deal."""
        for _ in range(moves):
            if not state["legal"]:
                break
            state = self.post(state, "move", move=state["legal"][0]).json
        return state

    def unfinished(self):
        return self.client.get("/api/tables").json
