"""scikit-learn, spared its search for NaN."""

import sklearn
import sklearn.ensemble

from ..forest import ScikitStyleForest

sklearn.set_config(assume_finite=True)


class Adapter(ScikitStyleForest):
    distribution = "scikit-learn"
    estimators = sklearn.ensemble
