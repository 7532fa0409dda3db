"""Where a user's preferences, plugins and recovery files are kept."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    return Path(os.environ.get("OREBOX_HOME") or user_data_path("Orebox", appauthor=False))
