"""Mix the weights of a model and one trained on from it: blend.py FIRST SECOND SHARE_OF_SECOND OUT.safetensors"""

import sys
from pathlib import Path

from tindahan_env.agents.neural.model_files import model_file, read_network, save_model

(first, _), (second, setups) = (read_network(model_file(Path(name))) for name in sys.argv[1:3])
share = float(sys.argv[3])
first.load_state_dict({name: mine.lerp(second.state_dict()[name], share) for name, mine in first.state_dict().items()})
save_model(Path(sys.argv[4]), first, setups, {"algo": "selfplay", "blend": share})
