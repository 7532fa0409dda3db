"""What a bundle's programs run."""

import os
import sys
from pathlib import Path

from orebox_app.cli.main import main

if sys.stderr is None:  # A Windows program with no console.
    sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
sys.exit(main())
