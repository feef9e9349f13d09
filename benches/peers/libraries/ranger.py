"""ranger, which runs in R and is measured there, by ranger.R."""

import json
import subprocess
from pathlib import Path

import numpy as np

from ..job import N_TREES, Job, Measurement, score


def measure(job: Job) -> Measurement:
    for name in ("x_train", "y_train", "x_test"):
        job.load(name).T.astype(np.float32).tofile(job.folder / f"{name}.f32")
    n_features = job.load("x_test").shape[1]
    settings = {
        "n_features": n_features,
        "is_classification": int(job.is_classification),
        "n_trees": N_TREES,
        "features_per_split": job.features_per_split(n_features),
        "threads": job.threads,
        "seed": job.seed,
        "repeats": job.repeats,
        "fit_budget": job.fit_budget,
        "predict_budget": job.predict_budget,
        "one_row_calls": job.one_row_calls,
    }
    (job.folder / "settings.csv").write_text(
        f"{','.join(settings)}\n{','.join(map(str, settings.values()))}\n"
    )
    script = Path(__file__).with_suffix(".R")
    figures = json.loads(subprocess.check_output(["Rscript", script], cwd=job.folder))
    predicted = np.fromfile(job.folder / "predicted.f64")
    return Measurement(**figures, score=score(job.load("y_test"), predicted, job.is_classification))
