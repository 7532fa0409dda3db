import gc
import os
import shutil
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
FITTERS = (
    "estimators.boxed",
    "estimators.kriging.estimators",
    "estimators.lssvr.estimator",
    "simulation.fields.grade_model",
    "variogram.variography",
)
PREPARATION = {"tables", "drillholes", "domains", "composites", "outline"}
QUICK_FOLDERS = {"geometry", "grades", "importing", "io"}

gc.set_threshold(100_000)  # As the command line does.
if "PYTEST_XDIST_WORKER" in os.environ:
    # Each core has a worker, whose time the idle threads of BLAS and OpenMP would spin away.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")


def pytest_collection_modifyitems(items):
    """Workers take a file at a time, and finish together if the last ones are short."""
    items.sort(key=lambda item: item.path.parent.name in QUICK_FOLDERS)
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def data():
    """The folder of public drillhole data, which is not part of the project."""
    if not DATA.is_dir():
        pytest.skip(f"the public data sets are not at {DATA}")
    return DATA


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keep tests away from the user's preferences, plugins and recovery files."""
    os.environ["OREBOX_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def fits_made():
    return {}


@pytest.fixture(scope="module")
def shared_fits(fits_made):
    """The same samples get their automatic variogram once on each number of threads.

    Not for tests that the variogram repeats itself, or of its progress.
    """
    from orebox.base.feedback import Feedback
    from orebox.variogram.fits.fitting import fit_variogram

    def once(samples, feedback=None, **given):
        columns = samples.xyz.ravel(), samples.values, samples.holes, samples.imputed
        data = (None if column is None else tuple(column.tolist()) for column in columns)
        key = *data, samples.folds, repr(given), (feedback or Feedback()).threads
        if key not in fits_made:
            fits_made[key] = fit_variogram(samples, feedback, **given)
        return fits_made[key]

    with pytest.MonkeyPatch.context() as patch:
        for module in FITTERS:
            patch.setattr(f"orebox.{module}.fit_variogram", once)
        yield


@pytest.fixture(scope="module")
def shared_holes():
    """A module's projects prepare the same holes once on each number of threads."""
    from orebox.project.project import Project

    call, made = Project._call, {}

    def once(project, plan, node, method, read, /, **given):
        if method != "run" or node.name not in PREPARATION:
            return call(project, plan, node, method, read, **given)
        feedback = given["feedback"]
        if (key := (plan.key(node), feedback.threads)) not in made:
            made[key] = call(project, plan, node, method, read, **given), [*feedback.findings]
        result, feedback.findings[:] = made[key]
        return result

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Project, "_call", once)
        yield


@pytest.fixture
def coarse_solids(monkeypatch):
    """Meshing takes most of the time of a test whose shapes are simple."""
    monkeypatch.setattr("orebox.domains.shapes.BODY_NODES", 30_000)
    monkeypatch.setattr("orebox.domains.logged.SOLID_NODES", 25_000)


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    """The simulated porphyry's tables, and the simulated bench's in bench/."""
    from orebox.demo import write_demo

    write_demo(folder := tmp_path_factory.mktemp("demo"))
    return folder


@pytest.fixture(scope="session")
def small_folder(demo_folder, tmp_path_factory):
    """The same files, with a quarter of the porphyry's holes and half of the bench's."""
    from orebox.demo.bench import Bench
    from orebox.demo.porphyry import write_porphyry

    folder = shutil.copytree(demo_folder, tmp_path_factory.mktemp("small"), dirs_exist_ok=True)
    write_porphyry(folder, hole_spacing=140)
    Bench(pattern=(10, 8)).write(folder / "bench")
    return folder


@pytest.fixture(scope="session")
def small_setup(small_folder):
    """The small porphyry, set up coarsely so that every step is quick. Run only copies of it."""
    import orebox as ob

    tables = {
        name: small_folder / f"{name}.csv" for name in ("collar", "survey", "assay", "lithology")
    }
    return ob.Project(
        ob.Tables(**tables),
        ob.Compositing(length=15),
        ob.GradeChoice(grade="Cu_pct"),
        ob.Training(method="boxrf"),
        ob.Gridding(block_size=(40, 40, 30)),
    )


@pytest.fixture
def small_project(small_setup):
    return small_setup.copy()


@pytest.fixture(scope="session")
def small_run(small_setup):
    (project := small_setup.copy()).run("blocks")
    return project


@pytest.fixture
def small_estimate(small_run):
    """The small project, with its blocks estimated."""
    return small_run.copy()
