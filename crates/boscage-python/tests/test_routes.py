"""A model that is fitted through any interface predicts the same through every other."""

import numpy as np
import pandas as pd
import pytest
from routes import CANNOT_HOLD, CATEGORICAL, FITTING, KINDS, PREDICTING, Routes, column

import boscage


@pytest.mark.filterwarnings("ignore::boscage.Notice")
@pytest.mark.parametrize("kind", KINDS)
def test_every_pair_of_routes_agrees(kind, tmp_path):
    """Each value has a target of its own, which a full tree gives back unless a row is misread."""
    codes = np.tile(np.arange(-1, len(KINDS[kind])), 3)
    y = (codes * 7 % 29) + 0.5
    routes = Routes(pd.DataFrame({"value": column(kind, codes), "same": 1}), y, tmp_path)
    wrong = {}
    for fitting in [route for route in FITTING if (route, kind) not in CANNOT_HOLD]:
        path = routes.fit(fitting)
        if (boscage.load(path).is_categorical_ is not None) != (kind in CATEGORICAL):
            wrong[fitting] = "another kind"
        for predicting in [route for route in PREDICTING if (route, kind) not in CANNOT_HOLD]:
            try:
                if not np.allclose(routes.predict(predicting, path), y):
                    wrong[fitting, predicting] = "other predictions"
            except (AssertionError, TypeError, ValueError) as error:
                wrong[fitting, predicting] = str(error)
    assert not wrong, "\n".join(f"{pair}: {problem}" for pair, problem in wrong.items())
