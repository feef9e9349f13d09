"""Intel's oneDAL, through scikit-learn-intelex, with its default of 256 bins."""

from typing import Any

import sklearn
import sklearnex.ensemble

from ..forest import ScikitStyleForest
from ..job import Array

sklearn.set_config(assume_finite=True)


class Adapter(ScikitStyleForest):
    distribution = "scikit-learn-intelex"
    estimators = sklearnex.ensemble

    def decode(self, predicted: Any) -> Array:
        # The first is set only by oneDAL's fit. The second is filled in by scikit-learn's predict.
        if not hasattr(self.model, "_onedal_estimator") or self.model._cached_estimators_:
            raise RuntimeError("intelex fell back to scikit-learn")
        return super().decode(predicted)
