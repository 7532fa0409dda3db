import pytest


@pytest.fixture(autouse=True)
def always_coarse(coarse_solids):
    """Every shape here is simple."""
