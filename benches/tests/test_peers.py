"""The benchmark's own arithmetic, on which every published ratio rests."""

import json

import numpy as np
import pytest

from peers import accuracy, datasets, report
from peers.job import Measurement, score
from peers.results import LARGE, SMALL, TIMES, Cell, Results, SetResult


def cell(seconds, points, **more):
    return Cell([Measurement("1", [9, seconds], [1], 1, None, 1, points)], **more)


def test_a_peer_over_a_point_below_us_does_not_set_the_pace():
    cells = {"boscage": cell(1, 90), "sloppy": cell(2, 88.9), "close": cell(3, 89)}
    cells |= {"better": cell(4, 95), "slow": Cell(problem="over 30 s")}
    assert SetResult(100, 5, cells).lead(TIMES["fit"]) == (3, "close")
    del cells["close"]
    assert SetResult(100, 5, cells).lead(TIMES["fit"]) == (4, "better")
    del cells["boscage"]
    assert SetResult(100, 5, cells).lead(TIMES["fit"]) is None


def test_groups_have_their_own_means_and_survive_saving(tmp_path):
    def result(n_rows, n_features, ratio):
        cells = {"boscage": cell(1, 90), "peer": cell(ratio, 90, reused=True)}
        return SetResult(n_rows, n_features, cells)

    sets = {"tall": result(10_000, 5, 2), "wide": result(50, 500, 8), "a": result(9_999, 499, 0.5)}
    Results("a processor", 2, 1, sets=sets).save(tmp_path / "run.json")
    results = Results.load(tmp_path / "run.json")

    assert results.sets == sets
    assert results.mean_lead(LARGE, TIMES["fit"]) == (pytest.approx(4), 2)
    assert results.mean_lead(SMALL, TIMES["fit"]) == (pytest.approx(0.5), 1)
    assert "**4.00x** (2 of 2 sets)" in report.markdown(results)
    assert "NOT SIDE BY SIDE" in report.markdown(results)


def test_a_table_becomes_codes_with_medians_of_the_training_rows(tmp_path):
    (tmp_path / "t.csv").write_text("id,n,word,zip,y\n1,1,NA,10,b\n2,,x,02,a\n3,3,,10,b\n4,9,x,7,a")
    entry = {"name": "t", "file": "t.csv", "target": "y", "task": "classification"}
    entry |= {"categorical": ["zip"], "ignore": ["id"]}
    (tmp_path / "index.json").write_text(json.dumps([entry, entry | {"name": "again"}]))

    [load] = datasets.from_folder(tmp_path).values()
    dataset = load()
    matrix = datasets.impute(dataset.matrix(), train=np.arange(3))
    assert matrix.tolist() == [[1, 0, 1], [2, 1, 0], [3, 0.5, 1], [9, 1, 2]]
    assert dataset.target.tolist() == [1, 0, 1, 0]


def test_scores_are_in_points():
    assert score(np.array([0, 1, 1, 2]), np.array([0, 1, 1, 1]), is_classification=True) == 75
    assert score(np.array([0.0, 4.0]), np.array([1.0, 3.0]), is_classification=False) == 75


def test_the_allowed_shortfall_is_two_standard_errors_or_half_a_point():
    assert accuracy.allowed_shortfall([0, 4]) == pytest.approx(4)
    assert accuracy.allowed_shortfall([0.1, 0.2]) == 0.5
