from types import SimpleNamespace

import pytest

from orebox_app.cli.main import main


@pytest.fixture
def orebox(capsys, tmp_path, monkeypatch):
    """Run a command in a scratch folder. Text is split at spaces; paths and lists are not."""
    monkeypatch.chdir(tmp_path)

    def run(*parts):
        words = []
        for part in parts:
            words += (
                part.split()
                if isinstance(part, str)
                else part
                if isinstance(part, list)
                else [part]
            )
        status = main(list(map(str, words)))
        return SimpleNamespace(status=status, **capsys.readouterr()._asdict())

    return run


@pytest.fixture
def tables(demo_folder):
    names = ("collar", "survey", "assay", "lithology")
    return [word for name in names for word in (f"--{name}", demo_folder / f"{name}.csv")]
