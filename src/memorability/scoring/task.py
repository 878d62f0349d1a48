"""The task that every interface sends to its workers to score inputs.

This module imports neither NumPy nor the decoders, which saves 100 ms in a process that only
dispatches work.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from memorability.config import Config
from memorability.errors import Failure
from memorability.features.extractor import Modality, ensure_siglip, get_extractor
from memorability.features.weights import list_local_weight_files
from memorability.inference.runtime import Runtime
from memorability.model.model import Model
from memorability.model.persistence import ModelLike, resolve_model
from memorability.scoring.item import ScoringItem
from memorability.scoring.records import Score, create_error_row
from memorability.shots.sampling_policy import MIN_FRAMES, SamplingPolicy

if TYPE_CHECKING:
    from memorability.scoring.analysis import Analysis
    from memorability.scoring.video_features import ProgressCallback


@dataclass(frozen=True)
class ScoringTask:
    """A model and the settings to score items with.

    Attributes:
        model: The loaded model.
        config: The settings of the public call.
        modalities: The modalities whose extractors `prepare` loads.
        uniform_sampling: Always sample evenly spaced frames, to resume a results directory that
            was scored that way.
    """

    model: Model
    config: Config
    modalities: tuple[Modality, ...] = ("video",)
    uniform_sampling: bool = False

    @classmethod
    def from_model(cls, model: ModelLike, config: Config) -> ScoringTask:
        """Load `model`, and check that it supports `config.lag`."""
        loaded_model = resolve_model(model)
        loaded_model.manifest.check_lag(config.lag)
        return cls(loaded_model, config)

    @property
    def input_files(self) -> list[Path]:
        """The model and weight files that the task reads."""
        return [*self.model.files, *list_local_weight_files(self.config.weights)]

    @property
    def sampling_policy(self) -> SamplingPolicy | None:
        """The frames to score, or None to score each shot."""
        frame_count = self.config.frames
        if self.uniform_sampling:
            return SamplingPolicy(frame_count)
        if frame_count is None:
            return None
        # Up to MIN_FRAMES are evenly spaced, as in training.
        return SamplingPolicy(frame_count, is_jittered=frame_count > MIN_FRAMES)

    def create_runtime(self, thread_count: int) -> Runtime:
        return Runtime.from_config(self.config, thread_count)

    def with_modalities(self, *, has_media: bool, has_captions: bool) -> ScoringTask:
        """Return a copy that prepares the extractors for these inputs only."""
        modalities: list[Modality] = []
        if has_media:
            modalities.append("video")
        if has_captions:
            modalities.append("captions")
        return replace(self, modalities=tuple(modalities))

    def list_extractors(self, modality: Modality) -> list[str]:
        """Return the model's extractors for `modality`. Video needs SigLIP to detect graphics."""
        names = self.model.manifest.list_extractors(modality)
        if names and modality == "video":
            names, _ = ensure_siglip(names)
        return names

    def prepare(self, thread_count: int) -> None:
        """Load the extractors before the first item."""
        runtime = self.create_runtime(thread_count)
        _ = runtime.uses_gpu  # reports the cause if CUDA was requested but is unavailable
        for modality in self.modalities:
            for name in self.list_extractors(modality):
                get_extractor(name).load(runtime)

    def run(self, item: ScoringItem, thread_count: int) -> Score:
        return self.analyse(item, thread_count).row

    def analyse(
        self,
        item: ScoringItem,
        thread_count: int,
        *,
        with_previews: bool = False,
        with_windows: bool = False,
        progress: ProgressCallback | None = None,
    ) -> Analysis:
        """Analyse `item`. `with_windows` scans any video shot by shot, if the model reads video."""
        # Imported here, because only workers need NumPy and the decoders.
        from memorability.scoring.analysis import analyse_item

        return analyse_item(
            item,
            self.model,
            self.config,
            thread_count,
            policy=self.sampling_policy,
            with_previews=with_previews,
            with_windows=with_windows,
            progress=progress,
        )

    def create_error_result(self, item: ScoringItem, failure: Failure) -> Score:
        return create_error_row(item.path, failure, self.model.label)
