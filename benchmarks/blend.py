"""Mix the weights of a model and one trained on from it."""

import argparse
from pathlib import Path

from command_line import refusing_bad_input

from tindahan_env.agents.neural.model_files import model_file, read_model, save_model

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("first", type=Path)
parser.add_argument("second", type=Path)
parser.add_argument("share", type=float, help="the share of the second")
parser.add_argument("out", type=Path, help="a .safetensors file")
asked = parser.parse_args()
with refusing_bad_input():
    first, second = (read_model(model_file(path)) for path in (asked.first, asked.second))
    later = second.network.state_dict()
    second.network.load_state_dict(
        {name: mine.lerp(later[name], asked.share) for name, mine in first.network.state_dict().items()}
    )
    save_model(asked.out, second, {"algo": "selfplay", "blend": asked.share})
