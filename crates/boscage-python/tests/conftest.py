from pathlib import Path

import numpy as np
import pandas as pd
import pytest

TITANIC = Path(__file__).parents[3] / "examples" / "data" / "titanic.csv"


@pytest.fixture
def titanic_path():
    return TITANIC


@pytest.fixture
def titanic():
    passengers = pd.read_csv(TITANIC)
    return passengers.drop(columns="Survived"), passengers["Survived"]


@pytest.fixture
def waves():
    """Three columns of few values, and a target that is noise to them."""
    i = np.arange(300)
    return np.column_stack([i % 17, i % 23, i % 29]).astype(float), np.sin(i)


@pytest.fixture
def local_mlflow(tmp_path_factory, monkeypatch):
    """Keeps MLflow to a local folder. There is one for all tests, as MLflow remembers it."""
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    for store in "TRACKING", "REGISTRY":
        monkeypatch.setenv(
            f"MLFLOW_{store}_URI", (tmp_path_factory.getbasetemp() / "runs").as_uri()
        )
