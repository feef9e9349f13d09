"""A saved model: a folder with MLlib's `metadata`, and the model's own file beside it."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from pyspark.ml.util import DefaultParamsReader, DefaultParamsWriter, MLReader, MLWriter
from pyspark.sql import SparkSession

from .._boscage import Model

if TYPE_CHECKING:
    from ._models import ForestModel

FILE = "model.bsc"


def _copy(session: SparkSession, source: str, destination: str) -> None:
    """Copies a file between any two file systems that Spark knows."""
    spark: Any = session
    hadoop = spark._jvm.org.apache.hadoop.fs
    settings = spark._jsparkSession.sessionState().newHadoopConf()
    old, new = hadoop.Path(source), hadoop.Path(destination)
    systems = old.getFileSystem(settings), new.getFileSystem(settings)
    hadoop.FileUtil.copy(systems[0], old, systems[1], new, False, settings)


class ModelWriter(MLWriter):
    """Saves a model."""

    def __init__(self, model: "ForestModel") -> None:
        super().__init__()
        self._model = model

    def saveImpl(self, path: str) -> None:
        model, session = self._model, self.sparkSession
        # This goes first, as it is what refuses a folder that holds a model already.
        more = {"numNotedClasses": model._n_noted_classes}
        DefaultParamsWriter.saveMetadata(model, path, session, more)
        with TemporaryDirectory() as folder:
            model.toFile(local := Path(folder, FILE))
            _copy(session, f"file:{local}", f"{path}/{FILE}")


class ModelReader(MLReader[Any]):
    """Loads a model of one class."""

    def __init__(self, cls: "type[ForestModel]") -> None:
        super().__init__()
        self._cls = cls

    def load(self, path: str) -> Any:
        metadata = DefaultParamsReader.loadMetadata(path, self.sparkSession)
        if metadata["class"] != f"{self._cls.__module__}.{self._cls.__name__}":
            raise ValueError(f"{path} holds a {metadata['class']}, not a {self._cls.__name__}")
        with TemporaryDirectory() as folder:
            _copy(self.sparkSession, f"{path}/{FILE}", f"file:{Path(folder, FILE)}")
            model = self._cls()._adopt(Model.load(Path(folder, FILE)))
        model._n_noted_classes = metadata["numNotedClasses"]
        DefaultParamsReader.getAndSetParams(model._resetUid(metadata["uid"]), metadata)
        return model
