"""What the tests do about the older releases of other libraries."""

from importlib.metadata import version

import numpy as np
import pytest
from packaging.version import Version


def needs(package, release, reason):
    """Skips a test that rests on something which `package` has only from `release` on."""
    is_older = Version(version(package)).release < Version(release).release
    return pytest.mark.skipif(is_older, reason=f"before {release}, {package} {reason}")


def assert_allclose(actual, desired, *, strict, **tolerances):
    """NumPy's, which takes `strict` only from 2.0 on."""
    np.testing.assert_allclose(actual, desired, **tolerances)
    if strict:
        assert (actual.shape, actual.dtype) == (desired.shape, desired.dtype)
