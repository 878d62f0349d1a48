"""Checking a command's outputs before it starts work."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import memorability
from memorability.editing.export.writers import get_export_suffix
from memorability.features.weights import list_local_weight_files
from memorability.storage.outputs import check_outputs
from memorability.storage.paths import StrPath


def check_command_outputs(
    outputs: Iterable[StrPath | None],
    *,
    inputs: Iterable[StrPath | None],
    models: Iterable[StrPath | None] = (),
    weights: Path | None = None,
    output_directories: Iterable[Path | None] = (),
    exports: Sequence[Path] = (),
) -> None:
    """Refuse outputs that cannot be written, or that collide with an input or with each other.

    Args:
        outputs: The files to write. None stands for an option that was not given.
        inputs: The files to read. They are iterated only if an output exists already.
        models: The models whose files also count as inputs. None is the default model.
        weights: A directory of pretrained weights, whose files also count as inputs.
        output_directories: The directories to write.
        exports: Further files to write, whose extensions must name export formats.
    """
    for export_path in exports:
        get_export_suffix(export_path)  # raises for an unknown format

    all_inputs = chain(inputs, _iter_model_files(models), list_local_weight_files(weights))
    check_outputs(chain(outputs, exports), all_inputs, output_directories)


def check_export_limits(video: str, exports: Sequence[Path], *, is_whole_video: bool) -> None:
    """Refuse an export format that cannot represent the video's frame rate or length."""
    # Imported here, because the decoders take 200 ms to import.
    from memorability.editing.check_exports import check_exports

    check_exports(video, exports, is_whole_video=is_whole_video)


def _iter_model_files(models: Iterable[StrPath | None]) -> Iterator[Path]:
    for model in models:
        yield from memorability.load_model(model).files
