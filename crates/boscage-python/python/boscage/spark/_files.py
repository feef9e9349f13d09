"""A saved model: a folder with MLlib's `metadata`, and the model's own file beside it.

A client of Spark Connect can write only DataFrames, so it saves that file's bytes as Parquet.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from pyspark.ml.util import DefaultParamsReader, DefaultParamsWriter, MLReader, MLWriter
from pyspark.sql import SparkSession
from pyspark.sql.utils import is_remote

from .._boscage import Model, model_bytes
from ._releases import metadata_context

if TYPE_CHECKING:
    from ._models import ForestModel

FILE, PIECES = "model.bsc", "model.parquet"
_PIECE_BYTES = 8 << 20


def _copy(session: SparkSession, source: str, destination: str) -> None:
    """Copies a file between any two file systems that Spark knows."""
    spark: Any = session
    hadoop = spark._jvm.org.apache.hadoop.fs
    settings = spark._jsparkSession.sessionState().newHadoopConf()
    old, new = hadoop.Path(source), hadoop.Path(destination)
    systems = old.getFileSystem(settings), new.getFileSystem(settings)
    hadoop.FileUtil.copy(systems[0], old, systems[1], new, False, settings)


def _write(session: SparkSession, model: Model, path: str) -> None:
    if is_remote():
        data = model_bytes(model)
        pieces = [(at, data[at : at + _PIECE_BYTES]) for at in range(0, len(data), _PIECE_BYTES)]
        session.createDataFrame(pieces, "start long, bytes binary").write.parquet(path)
        return
    with TemporaryDirectory() as folder:
        model.save(local := Path(folder, FILE))
        _copy(session, f"file:{local}", path)


def _read(session: SparkSession, path: str) -> Model:
    if path.endswith(PIECES):
        pieces = sorted(session.read.parquet(path).collect())
        return Model(b"".join(piece["bytes"] for piece in pieces))
    if is_remote():
        return Model(bytes(session.read.format("binaryFile").load(path).collect()[0]["content"]))
    with TemporaryDirectory() as folder:
        _copy(session, path, f"file:{Path(folder, FILE)}")
        return Model.load(Path(folder, FILE))


class ModelWriter(MLWriter):
    """Saves a model."""

    def __init__(self, model: "ForestModel") -> None:
        super().__init__()
        self._model = model

    def _handleOverwrite(self, path: str) -> None:
        if is_remote():
            from pyspark.ml.connect.readwrite import RemoteMLWriter

            RemoteMLWriter.handleOverwrite(path, True)
        else:
            super()._handleOverwrite(path)

    def saveImpl(self, path: str) -> None:
        model, session, file = self._model, self.sparkSession, PIECES if is_remote() else FILE
        # This goes first, as it is what refuses a folder that holds a model already.
        more = {"numNotedClasses": model._n_noted_classes, "file": file}
        DefaultParamsWriter.saveMetadata(model, path, metadata_context(session), more)
        _write(session, model._trees.model, f"{path}/{file}")


class ModelReader(MLReader[Any]):
    """Loads a model of one class."""

    def __init__(self, cls: "type[ForestModel]") -> None:
        super().__init__()
        self._cls = cls

    def load(self, path: str) -> Any:
        metadata = DefaultParamsReader.loadMetadata(path, metadata_context(self.sparkSession))
        if metadata["class"] != f"{self._cls.__module__}.{self._cls.__name__}":
            raise ValueError(f"{path} holds a {metadata['class']}, not a {self._cls.__name__}")
        file = PIECES if metadata.get("file") == PIECES else FILE
        model = self._cls()._adopt(_read(self.sparkSession, f"{path}/{file}"))
        model._n_noted_classes = metadata["numNotedClasses"]
        DefaultParamsReader.getAndSetParams(model._resetUid(metadata["uid"]), metadata)
        return model
