"""Models move between Python and the command line."""

import io
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import boscage


def command(*args, status=0):
    done = subprocess.run(
        [sys.executable, "-m", "boscage", *map(str, args)],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "estimator",
    [
        boscage.RandomForestClassifier(7, class_weight={0: 2, 1: 1}, max_samples=0.5, exact=True),
        boscage.RandomForestRegressor(7, criterion="absolute_error", min_samples_leaf=9),
        boscage.ExtraTreesClassifier(7, class_weight="balanced_subsample", bootstrap=True),
        boscage.ExtraTreesRegressor(7, monotonic_cst=[0, 1, 0], max_features=2),
        boscage.DecisionTreeClassifier(splitter="random", criterion="entropy", ccp_alpha=0.01),
        boscage.DecisionTreeRegressor(max_leaf_nodes=9, max_features="log2"),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_loaded_model_is_the_saved_one(estimator, titanic, tmp_path):
    X, y = titanic[0][["Sex", "Fare", "Pclass"]], titanic[1].astype(np.int8)
    estimator.set_params(random_state=5, categorical_features=[0, 2]).fit(X, y).save(tmp_path / "m")
    loaded = boscage.load(tmp_path / "m")
    assert type(loaded) is type(estimator) and loaded.get_params() == estimator.get_params()
    assert_array_equal(loaded.predict(X), estimator.predict(X), strict=True)


def test_other_files_are_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        boscage.load(tmp_path / "absent")
    (tmp_path / "pickled").write_bytes(pickle.dumps(boscage.DecisionTreeRegressor()))
    with pytest.raises(ValueError, match="not a boscage model"):
        boscage.load(tmp_path / "pickled")


def test_the_command_opens_a_model_from_python(titanic, titanic_path, tmp_path):
    X, y = titanic
    forest = boscage.RandomForestClassifier(20, categorical_features=["Pclass"]).fit(X, y)
    forest.save(tmp_path / "model")
    predicted = pd.read_csv(io.StringIO(command("predict", tmp_path / "model", titanic_path)))
    assert_array_equal(predicted["prediction"], forest.predict(X))
    assert "accuracy" in command("evaluate", tmp_path / "model", titanic_path)


def test_the_command_and_python_grow_the_same_forest(titanic, titanic_path, tmp_path):
    X, y = titanic
    X["Name"] = X["Name"].str.strip()  # The command trims padded cells, and pandas does not.
    command("train", titanic_path, "--target=Survived", "--seed=3", "--output", tmp_path / "model")
    loaded, fitted = (
        boscage.load(tmp_path / "model"),
        boscage.RandomForestClassifier(random_state=3).fit(X, y),
    )
    assert_array_equal(loaded.predict_proba(X), fitted.predict_proba(X))
    assert_array_equal(loaded.classes_, fitted.classes_, strict=True)


def test_the_command_has_its_exit_statuses(tmp_path):
    assert boscage.__version__ in command("--version")
    command("train", tmp_path / "absent.csv", "--target=y", status=1)
    command("train", status=2)


@pytest.mark.parametrize("labels", [("no", "yes"), ("N", "Y"), ("FALSE", "TRUE"), ("0", "1")])
def test_the_command_s_model_predicts_labels_as_pandas_reads_them(labels, tmp_path):
    rows = (f"{row},{labels[row >= 20]}\n" for row in range(40))
    (tmp_path / "table.csv").write_text("x,y\n" + "".join(rows))
    command("train", tmp_path / "table.csv", "--target", "y", "--output", tmp_path / "model")
    X, model = pd.read_csv(tmp_path / "table.csv"), boscage.load(tmp_path / "model")
    y = X.pop("y")
    assert model.predict(X).tolist() == y.tolist() and model.positive_class_ == y.iloc[-1]
    assert model.permutation_importance(X, y).top_features == ["x"]
