import pytest

import orebox as ob
from orebox.base.source import Source
from orebox.grid.grid_file import read_grid
from orebox.resource.reporting.constraint import read_bounds


def test_a_polygon_never_loses_a_corner():
    lease = Source.of("lease.csv", b"x,y\n0,0\n9,0\nn/a,9\n0,9\n")
    with pytest.raises(ob.InputError, match=r"lease\.csv, row 4: this corner"):
        read_bounds((lease,), ob.Feedback())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b'{"origin": [0, 0, 0],\n}', "line 1"),
        (b'{"origin": [0, 0, 0], "block_size": [1, 1, null], "counts": [1, 1, 1]}', "block_size: "),
    ],
)
def test_a_bad_grid_definition_says_where(text, cause):
    with pytest.raises(ob.InputError, match=cause):
        read_grid(Source.of("a.json", text), None, None, ob.Feedback())
