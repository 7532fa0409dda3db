import sys

from orebox_app.cli.main import main

sys.exit(main())
