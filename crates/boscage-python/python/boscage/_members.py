"""What every forest does as a sequence of trees."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from ._estimator import Estimator
from ._notices import warn
from ._snapshots import on_snapshot


class Members(Estimator):
    """An estimator of many trees, which are made into estimators when they are first asked for."""

    @property
    def estimators_(self) -> tuple[Any, ...]:
        """The trees, as fitted estimators. As in scikit-learn, any classes are numbers from 0."""
        return self._members

    @cached_property
    @on_snapshot
    def _members(self) -> tuple[Any, ...]:
        return tuple(map(self._member, range(self._model.n_trees)))

    def _member(self, number: int) -> Any:
        tree = self.estimator_._adopt(self._model.member(number))
        vars(tree).pop("feature_names_in_", None)
        return tree

    def _check_more_trees(self, n_trees: int) -> None:
        """Raises if a warm start asks for fewer trees than there are, and warns if for as many."""
        if self.n_estimators < n_trees:
            raise ValueError(
                f"n_estimators={self.n_estimators} must be larger or equal to "
                f"len(estimators_)={n_trees} when warm_start==True"
            )
        if self.n_estimators == n_trees:
            message = "Warm-start fitting without increasing n_estimators does not fit new trees."
            warn(UserWarning(message))

    @property
    def _n_jobs(self) -> int | None:
        n_jobs: int | None = self.n_jobs
        return n_jobs

    def __len__(self) -> int:
        return self._model.n_trees

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: Any) -> Any:
        return self.estimators_[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.estimators_)
