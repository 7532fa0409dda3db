"""BoxRF beside scikit-learn's random forest, as the BoxRF paper sets that up."""

import orebox as ob
from benchmarks.harness import Row, best_time, peak_gb, standard_job


def boxrf(xyz, grades, holes, targets):
    return ob.BoxRF().fit(ob.Samples(xyz, grades, holes=holes)).predict(targets)


def random_forest(xyz, grades, holes, targets):
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(100, max_depth=30, min_samples_leaf=4, n_jobs=-1, random_state=0)
    return forest.fit(xyz - xyz[0], grades).predict(targets - xyz[0])


def whole_job(scale):
    boxrf(*standard_job(scale))


def rows():
    job = standard_job()
    ours, theirs = best_time(lambda: boxrf(*job), 5), best_time(lambda: random_forest(*job), 2)
    work = "BoxRF, 11 trees, fit and predict"
    return [Row(work, ours, "scikit-learn random forest", theirs, 10, peak_gb(whole_job, 1))]


if __name__ == "__main__":
    print(*rows(), sep="\n")
