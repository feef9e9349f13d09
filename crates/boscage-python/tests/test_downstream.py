"""Models of learners from another crate, which the tests of `examples/downstream` leave."""

import os
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import boscage

FOLDER = Path(__file__).parents[3] / os.environ.get("CARGO_TARGET_DIR", "target") / "tmp"


@pytest.mark.parametrize("name", ["honest", "adaboost"])
def test_it_opens_and_onnxruntime_gives_its_predictions(name):
    if not (FOLDER / f"{name}.bsc").exists() and not os.environ.get("CI"):
        pytest.skip("`cargo xtask test` writes the model")
    model = boscage.load(FOLDER / f"{name}.bsc")
    x = pd.DataFrame(np.random.default_rng(0).random((200, 3)), columns=["a", "b", "c"])
    session = onnxruntime.InferenceSession(model.to_onnx())
    (only,) = session.get_inputs()
    expected = getattr(model, "predict_proba", model.predict)(x)
    assert expected.std() > 0.02
    np.testing.assert_allclose(session.run(None, {only.name: x.to_numpy()})[-1], expected, 1e-12)
