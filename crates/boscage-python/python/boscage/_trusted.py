"""The types that skops, and MLflow through it, must be told to trust."""

# Loading one of these only stores attributes, or parses the bytes of a model's file as `load` does.
# The names are in saved files, so a class that moves must stay importable under its old one.
TRUSTED_TYPES: list[str] = [
    "boscage._boosting.HistGradientBoostingClassifier",
    "boscage._boosting.HistGradientBoostingRegressor",
    "boscage._boscage.Model",
    "boscage._boscage.Recommender",
    "boscage._causal.CausalForest",
    "boscage._diagnosed.Estimate",
    "boscage._forest.ExtraTreesClassifier",
    "boscage._forest.ExtraTreesRegressor",
    "boscage._forest.RandomForestClassifier",
    "boscage._forest.RandomForestRegressor",
    "boscage._isolation.IsolationForest",
    "boscage._survival.RandomSurvivalForest",
    "boscage._tree.DecisionTreeClassifier",
    "boscage._tree.DecisionTreeRegressor",
    "boscage.recommend.Recommender",
]
