"""The defaults that more than one function or command has. A training run's are in `train/settings.py`."""

GAME = "tindahan"
PLAYERS = 4
REWARD = "margin"
ON_ILLEGAL = "forfeit"
OPPONENTS = "heuristic"  # in the environments for one learner

MOVE_TIMEOUT = 10.0  # seconds
STARTUP_TIMEOUT = 30.0

EVAL_DEALS = 2000
TOURNAMENT_DEALS = 1000
MAX_RESTARTS = 5
PANEL_DEALS = 2000
TUNE_MINUTES = 5.0

# The sequential test of `compare`.
COMPARE_BY = "margin"
MIN_MARGIN = 0.1
MIN_WIN_SHARE = 0.01
ALPHA = 0.05
BETA = 0.05
MIN_DEALS = 200
MAX_DEALS = 20_000

JUDGE = "pretrained"  # of advice and reviews
REVIEW_WORLDS = 128
STUDY_AGENT = "pretrained"
