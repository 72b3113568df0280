"""Print the lowest version that pyproject.toml allows of each library that users install, as requirements for pip."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = [names for extra, names in project["optional-dependencies"].items() if extra not in ("bench", "dev")]
requirements = [name for names in (project["dependencies"], *extras) for name in names]
for requirement in (name for name in requirements if not name.startswith(project["name"])):
    if not (bound := re.match(r"([\w.-]+)>=([\w.]+)", requirement)):
        raise SystemExit(f"{requirement} has no lower bound in pyproject.toml.")
    print(f"{bound[1]}=={bound[2]}")
