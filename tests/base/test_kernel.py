import shutil
import subprocess
import sys
from pathlib import Path

import orebox

HEADER = "from orebox.base.compiled.kernel import kernel\n"


def test_a_cached_kernel_follows_a_change_to_one_that_it_calls(tmp_path):
    (tmp_path / "outer.py").write_text(
        HEADER + "from inner import inner\n@kernel\ndef outer():\n    return inner()\n"
    )
    script = "from outer import outer; print(outer(), len(outer.stats.cache_hits))"

    def run(value):
        (tmp_path / "inner.py").write_text(HEADER + f"@kernel\ndef inner():\n    return {value}\n")
        return subprocess.check_output([sys.executable, "-Bc", script], cwd=tmp_path).split()

    assert [run(1), run(1), run(2)] == [[b"1", b"0"], [b"1", b"1"], [b"2", b"0"]]


def test_a_cached_kernel_follows_a_change_to_the_lanes_that_it_is_built_on(tmp_path):
    copy = tmp_path / "orebox"
    shutil.copytree(
        Path(orebox.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__")
    )
    (tmp_path / "summed.py").write_text(
        HEADER + "from orebox.base.compiled.lanes import lanes_of, sum_of\n"
        "@kernel\ndef summed():\n    return sum_of(lanes_of(1.0))\n"
    )
    command = [sys.executable, "-Bc", "from summed import summed; print(summed())"]
    assert float(subprocess.check_output(command, cwd=tmp_path)) == 16
    lanes = copy / "base" / "compiled" / "lanes.py"
    lanes.write_text(lanes.read_text().replace("builder.fadd(total", "builder.fmul(total"))
    assert float(subprocess.check_output(command, cwd=tmp_path)) == 1


def test_a_file_that_changes_between_import_and_first_use_is_compiled_again(tmp_path):
    (tmp_path / "late.py").write_text(HEADER + "@kernel\ndef late():\n    return 2.5\n")
    edit = "path = Path('late.py'); path.write_text(path.read_text().replace('2.5', '30.5'))"
    script = f"from pathlib import Path; from late import late; {edit}; print(late())"
    runs = [subprocess.check_output([sys.executable, "-Bc", script], cwd=tmp_path) for _ in "12"]
    assert list(map(float, runs)) == [2.5, 30.5]


def test_an_installed_orebox_keeps_its_kernels_in_the_users_folder(tmp_path, monkeypatch):
    shutil.copytree(
        Path(orebox.__file__).parent,
        tmp_path / "site" / "orebox",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    (tmp_path / "site" / "one.py").write_text(HEADER + "@kernel\ndef one():\n    return 1\n")
    monkeypatch.setenv("OREBOX_HOME", str(tmp_path / "home"))
    subprocess.check_call([sys.executable, "-Bc", "import one; one.one()"], cwd=tmp_path / "site")
    assert [file.parents[2] for file in tmp_path.rglob("*.nbc")] == [tmp_path / "home"]


def test_two_processes_that_compile_one_kernel_each_keep_their_own_signature(tmp_path):
    """The second saves as if it had not seen the first's work, as when they run together."""
    (tmp_path / "twice.py").write_text(HEADER + "@kernel\ndef twice(x):\n    return 2 * x\n")

    def run(calls):
        script = f"from twice import twice; print({calls}, len(twice.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-Bc", script], cwd=tmp_path).split()

    run("twice(1)")
    (cache := tmp_path / "__pycache__").rename(first := tmp_path / "first")
    run("twice(1.5)")
    shutil.copytree(first, cache, dirs_exist_ok=True)
    assert run("twice(2), twice(2.5)") == [b"4", b"5.0", b"2"]
