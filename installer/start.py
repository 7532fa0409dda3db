"""What a bundle's programs run."""

import multiprocessing
import os
import sys
from pathlib import Path

from orebox_app.cli.main import main

if sys.stderr is None:  # A Windows program with no console.
    sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
multiprocessing.freeze_support()  # The progress bar's lock starts a helper, by this program.
sys.exit(main())
