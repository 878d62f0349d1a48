"""The `Model` class: a manifest and its graphs in memory."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memorability.errors import ModelError
from memorability.features.extractor import Features
from memorability.model.directory import CARD_NAME, MANIFEST_NAME
from memorability.model.manifest import Manifest, Target

if TYPE_CHECKING:
    from memorability.model.predict import GraphRunner, Predictions


class Model:
    """A model in memory, from `load_model` or `train`. Pass it to any call as `model`.

    Later changes to its directory do not affect it.

    Attributes:
        label: Its name and hash, as in the `model` field of rows.
        manifest: The contents of its model.json.
        folder: The directory that it was loaded from.

    Example:
        >>> model = memorability.load_model()
        >>> memorability.score("examples/sample.mp4", model=model).model == model.label
        True
    """

    def __init__(
        self, manifest: Manifest, files: Mapping[str, bytes], label: str, folder: Path | None = None
    ) -> None:
        self.manifest = manifest
        self.graphs = files
        self.label = label
        self.folder = folder
        self._graph_runner: GraphRunner | None = None

    @property
    def files(self) -> list[Path]:
        """The paths of the files in its directory. An unsaved model has none."""
        if self.folder is None:
            return []
        return [self.folder / name for name in (MANIFEST_NAME, CARD_NAME, *self.manifest.files)]

    def predict(self, items: Sequence[Features], target: Target = "short_term") -> Predictions:
        """Predict `target` for `items`, each a mapping from extractor names to their vectors."""
        # Imported here so that a process that only dispatches to workers does not load NumPy.
        from memorability.model.predict import GraphRunner, predict_target

        if self._graph_runner is None:
            self._graph_runner = GraphRunner(self.graphs)
        return predict_target(self.manifest, self._graph_runner, items, target)

    def __fspath__(self) -> str:
        if self.folder is None:
            raise ModelError(f"Model {self.label} has not been saved.")
        return str(self.folder)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_graph_runner": None}  # its sessions cannot be pickled

    def __repr__(self) -> str:
        return f"Model({self.label!r})"

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        return isinstance(other, Model) and self.manifest == other.manifest

    def __hash__(self) -> int:
        return hash(self.manifest.name)
