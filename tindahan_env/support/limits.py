"""The most that the package takes of each thing. docs/limits.md has a row for each, and a test holds it to them."""

ROWS = 1 << 24  # in one batch, or in the worlds of one view
DEALS = 100_000_000  # in an evaluation or a study
ENTRANTS = 128  # in a tournament
TOURNAMENT_TABLES = 100_000_000  # over all its deals
TUNED_AXES = 100  # a range is one, and so is each choice
WORLDS = 10_000  # for one decision
SIMULATIONS = 1_000_000  # for one move of ISMCTS
WORKERS = 1024
THREADS = 1024

WIDTH = 2048  # of a network
DEPTH = 32
TEMPERATURE = 1000
TRAINING_DEALS = 1 << 16  # in one iteration
LEARNING_BYTES = 16 * 10**9  # for a network, its optimizers and one gradient step
SNAPSHOTS = 1000
IMITATED_DEALS = 2_000_000
EXPERIMENT_RUNS = 1000
EXACT_NODES = 5_000_000  # in a game tree that is walked whole

FILE_BYTES = 1_000_000  # of a position, a file of settings, a line of records, a saved game, or one upload
BUNDLE_BYTES = 256 << 20  # of agents' files, sent to each worker of a cluster
TABLES = 32  # in the server's memory at once; the others wait on disk
SAVED_GAMES = 1000  # unfinished, beside one file of records
LIBRARY_BYTES = 500_000_000  # of a file of records opened in the browser
