"""Looking for private text in what boscage writes."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

N_ROWS = 300
ZSTD_FRAME = re.compile(re.escape(b"\x28\xb5\x2f\xfd"))


def people():
    """A table with names, ids and free text that occur once; its target; and those texts."""
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("bcdfghjklmnpqrstvwxz"), 12)) for _ in range(3 * N_ROWS)]
    X = pd.DataFrame(np.reshape(words, (N_ROWS, 3)), columns=["name", "account", "remark"])
    X["name"], X["remark"] = "Mrs " + X["name"], "called about " + X["remark"]
    X.loc[:59, "remark"] = "nothing to add"
    X["age"] = rng.integers(18, 90, N_ROWS)
    return X, ((X["age"] > 70) | (X.index < 60)).astype(int), words


def readable(data):
    """Some bytes, followed by all that is compressed within them."""
    data = data.encode() if isinstance(data, str) else data
    parts = [data]
    for frame in ZSTD_FRAME.finditer(data):
        stream = pa.CompressedInputStream(
            pa.BufferReader(data[frame.start() : _end(data, frame)]), "zstd"
        )
        parts.append(stream.read())
    return b"".join(parts)


def _end(data, frame):
    """Where a Zstandard frame ends, as RFC 8878 lays it out."""
    flags = data[frame.end()]
    is_single = flags >> 5 & 1
    at = frame.end() + 2 - is_single + [0, 1, 2, 4][flags & 3] + [is_single, 2, 4, 8][flags >> 6]
    is_last = False
    while not is_last:
        header = int.from_bytes(data[at : at + 3], "little")
        is_last, is_run = header & 1, header >> 1 & 3 == 1
        at += 3 + (1 if is_run else header >> 3)
    return at + 4 * (flags >> 2 & 1)


def found_in(data, words):
    text = readable(data)
    return [word for word in words if word.encode() in text]
