import subprocess
import sys
from collections import Counter

import orebox as ob
from orebox.base.settings import Settings


def descendants(kind):
    return {kind}.union(*map(descendants, kind.__subclasses__()))


def test_every_public_name_loads():
    assert {"Samples", "BoxRF", "Tables", "open_project"} <= set(ob.__all__)
    assert all(hasattr(ob, name) for name in ob.__all__)


def test_importing_the_package_loads_no_numerical_library():
    script = "import sys, orebox; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_no_two_stored_classes_share_a_name():
    assert list(ob.STEPS) and list(ob.ESTIMATORS)
    for base in (ob.Record, Settings):
        ours = [kind for kind in descendants(base) if kind.__module__.startswith("orebox.")]
        names = Counter(kind.__name__ for kind in ours if "[" not in kind.__name__)
        assert [name for name, count in names.items() if count > 1] == []
