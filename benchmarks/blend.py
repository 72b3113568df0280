"""Mix the weights of a model and one trained on from it: blend.py FIRST SECOND SHARE_OF_SECOND OUT.safetensors"""

import sys
from pathlib import Path

from tindahan_env.agents.neural.model_files import model_file, read_model, save_model

first, second = (read_model(model_file(Path(name))) for name in sys.argv[1:3])
share, later = float(sys.argv[3]), second.network.state_dict()
second.network.load_state_dict(
    {name: mine.lerp(later[name], share) for name, mine in first.network.state_dict().items()}
)
save_model(Path(sys.argv[4]), second, {"algo": "selfplay", "blend": share})
