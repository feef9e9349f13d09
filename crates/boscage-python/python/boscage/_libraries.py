"""Which library some data is from, and whether that release of it can be read."""

import sys

# These libraries are optional, so pip cannot hold them to a release with Arrow's interface.
_OLDEST = {"polars": (1, 4), "pyarrow": (14, 0)}


def library_of(data: object) -> str:
    """The name of the package that defines its type."""
    return type(data).__module__.partition(".")[0]


def release_of(version: str) -> tuple[int, ...]:
    """The major and the minor number of a version."""
    return tuple(map(int, version.split(".")[:2]))


def check_release(data: object) -> None:
    """Raises if the data is from a library that is too old to hand it over."""
    name = library_of(data)
    if oldest := _OLDEST.get(name):
        found = sys.modules[name].__version__
        if found and release_of(found) < oldest:
            raise ImportError(
                f"{name} {found} is too old for boscage to read its data; "
                f"expected {oldest[0]}.{oldest[1]} or later"
            )
