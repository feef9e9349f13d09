"""Calibration, costs, forecasts and text, on public tables.

python -m peers.deciding calibration FOLDER   # log loss with and without it
python -m peers.deciding costs FOLDER         # the sets with a class of under a quarter of the rows
python -m peers.deciding forecasts FOLDER     # the folder has chicago and bikeshare
python -m peers.deciding text FOLDER          # the folder has birds and tate
"""

import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline

import boscage

from .datasets import Dataset, from_folder

SMALL = 10_000


def classification_sets(folder: Path) -> Iterator[tuple[str, Dataset]]:
    loaded = ((name, load()) for name, load in from_folder(folder).items())
    return ((name, data) for name, data in loaded if data.is_classification)


def splits(data: Dataset) -> Iterator[tuple[int, Any, Any, Any, Any]]:
    for seed in range(10 if len(data.target) < SMALL else 2):
        train, test = data.split(seed)
        test = test[np.isin(data.target[test], data.target[train])]
        x, y = data.features, data.target
        yield seed, x.iloc[train], y[train], x.iloc[test], y[test]


def calibration(folder: Path) -> None:
    ratios, slowdowns = [], []
    for name, data in classification_sets(folder):
        losses, seconds = [], []
        for seed, x, y, new, actual in splits(data):
            for calibrate in (False, True):
                forest = boscage.RandomForestClassifier(
                    oob_score=True, calibrate=calibrate, random_state=seed
                )
                start = time.perf_counter()
                forest.fit(x, y)
                seconds.append(time.perf_counter() - start)
                losses.append(log_loss(actual, forest.predict_proba(new), labels=forest.classes_))
        plain, calibrated = np.reshape(losses, (-1, 2)).T
        error = np.std(calibrated - plain, ddof=1) / np.sqrt(len(plain))
        rise = np.mean(calibrated - plain)
        ratios.append(calibrated.mean() / plain.mean())
        slowdowns.append(min(seconds[1::2]) / min(seconds[::2]))
        note = " RAISED" if rise > max(2 * error, 0.02 * plain.mean()) else ""
        print(f"{name:24}{plain.mean():.4f} -> {calibrated.mean():.4f} ± {error:.4f}{note}")
    print(f"median ratio {np.median(ratios):.3f}, highest {max(ratios):.3f}, of {len(ratios)} sets")
    print(f"median time of a fit {np.median(slowdowns):.2f}x")


def costs(folder: Path) -> None:
    """A class costs the commonest's rows over its own, so all constant decisions cost alike."""
    print("set, learner: cost by costs / by the likeliest / of a constant; least coverage; labels")
    for name, data in classification_sets(folder):
        sizes = np.bincount(data.target)
        if sizes.min() > sizes.sum() / 2 / len(sizes):
            continue
        cost = sizes.max() / sizes
        for learner in ("forest", "boost") if len(sizes) == 2 else ("forest",):
            spent, covered, n_rows = np.zeros(3), np.zeros(len(sizes)), np.zeros(len(sizes))
            n_labels = 0
            for seed, x, y, new, actual in splits(data):
                model = classifier(learner, seed).fit(x, y)
                given = {label: cost[label] for label in model.classes_}
                deciding = classifier(learner, seed).set_params(costs=given).fit(x, y)
                predictions = [deciding.predict(new), model.predict(new)]
                spent[:2] += [cost[actual][own != actual].sum() for own in predictions]
                spent[2] += min(cost[actual][actual != label].sum() for label in model.classes_)
                places = np.searchsorted(model.classes_, actual)
                sets = model.predict_set(new, 0.9)
                n_labels += sets.sum()
                np.add.at(covered, actual, sets[range(len(new)), places])
                np.add.at(n_rows, actual, 1)
            shown = " / ".join(f"{each:.3f}" for each in spent / n_rows.sum())
            least = (covered[sizes >= 200] / n_rows[sizes >= 200]).min(initial=1)
            print(
                f"{name}, {learner}: {shown}; {least:.3f}; {n_labels / n_rows.sum():.2f}",
                flush=True,
            )


def classifier(learner: str, seed: int) -> Any:
    if learner == "boost":
        return boscage.HistGradientBoostingClassifier(tune=True, random_state=seed)
    return boscage.RandomForestClassifier(oob_score=True, random_state=seed)


def forecasts(folder: Path) -> None:
    """Trains on the first 50%, 60% … 90% of the rows, and predicts the next 10%."""
    print("set, learner: RMSE of the future / by time / without; coverage by time / without")
    for name, target, order in [("chicago", "ridership", "date"), ("bikeshare", "bikers", "day")]:
        x = pd.read_csv(folder / f"{name}.csv.gz")
        y = x.pop(target)
        learners = {
            "forest": boscage.RandomForestRegressor(oob_score=True, random_state=0),
            "boost": boscage.HistGradientBoostingRegressor(tune=True, random_state=0),
        }
        for learner, model in learners.items():
            found = []
            for cut in range(5, 10):
                past = slice(len(y) * cut // 10)
                future = slice(past.stop, len(y) * (cut + 1) // 10)
                rmse, coverage = [], []
                for times in (None, order):
                    model.fit(x[past], y[past], time=times)
                    low, high = model.predict_interval(x[future], 0.9).T
                    rmse.append(model.held_out_scores_["rmse"])
                    coverage.append(y[future].between(low, high).mean())
                actual = np.sqrt(np.mean((model.predict(x[future]) - y[future]) ** 2))
                found.append([actual, *rmse[::-1], *coverage[::-1]])
            table = np.array(found)
            gaps = np.abs(table[:, 1:3] - table[:, :1]).mean(axis=0)
            print(f"{name}, {learner}: {table.mean(axis=0).round(3)}; mean gaps {gaps.round(3)}")


def text(folder: Path) -> None:
    print("column: score and seconds of boscage, then of TF-IDF with scikit-learn's forest")
    for name, column, target, task in [
        ("birds", "remarks", "phase_of_flt", "Classifier"),
        ("tate", "medium", "year", "Regressor"),
        ("tate", "title", "year", "Regressor"),
    ]:
        table = pd.read_csv(folder / f"{name}.csv.gz").dropna(subset=target)
        found = np.zeros((2, 2))
        for seed in range(3):
            train = table.sample(frac=0.8, random_state=seed)
            test = table.drop(train.index)
            ours = getattr(boscage, f"RandomForest{task}")(random_state=seed)
            peer = getattr(ensemble, f"RandomForest{task}")(random_state=seed, n_jobs=-1)
            pipeline = make_pipeline(TfidfVectorizer(), peer)
            routes = [(ours, table[[column]]), (pipeline, table[column].fillna(""))]
            for at, (model, cells) in enumerate(routes):
                x, new = cells.loc[train.index], cells.loc[test.index]
                start = time.perf_counter()
                score = model.fit(x, train[target]).score(new, test[target])
                found[at] += np.array([score, time.perf_counter() - start]) / 3
        print(f"{name} {column}: {found.round(3).tolist()}, {found[1, 1] / found[0, 1]:.1f}x")


if __name__ == "__main__":
    warnings.simplefilter("ignore", boscage.Notice)
    jobs = {job.__name__: job for job in (calibration, costs, forecasts, text)}
    jobs[sys.argv[1]](Path(sys.argv[2]))
