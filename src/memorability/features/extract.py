"""Running extractors on one item, for both scoring and training."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from memorability.features.extractor import Features, get_extractor
from memorability.inference.runtime import Runtime
from memorability.media.base import Frame, Media
from memorability.media.source import Source, open_media
from memorability.progress import signal_progress
from memorability.shots.frame_sampling import sample_frames
from memorability.shots.sampling_policy import SamplingPolicy

_DEFAULT_SAMPLING = SamplingPolicy()


@dataclass(frozen=True)
class ExtractionResult:
    """One item's features, with metadata from sampling its frames.

    Attributes:
        features: Empty if `is_blank`.
        duration_s: None for an image, or without media.
        frame_count: The number of distinct frames that were used.
        is_blank: Whether some sampling policy found only blank frames.
        blank_fraction: The fraction of the sampled frames that were blank.
        damage_messages: The decoder's reports of damaged data.
        frames_by_extractor: The frames that each video extractor received.
    """

    features: Features = field(default_factory=dict)
    duration_s: float | None = None
    frame_count: int = 0
    is_blank: bool = False
    blank_fraction: float = 0
    damage_messages: Sequence[str] = ()
    frames_by_extractor: Mapping[str, Sequence[Frame]] = field(default_factory=dict)


def extract_item_features(
    source: Source | None, captions: Sequence[str], names: Iterable[str], runtime: Runtime
) -> ExtractionResult:
    """Run each named extractor whose input is given. The media is decoded once for all of them."""
    names = list(names)
    result = ExtractionResult()
    if source is not None:
        with open_media(source, runtime.thread_count) as media:
            result = extract_media_features(media, names, runtime)
    if result.is_blank:
        return result

    caption_features = extract_caption_features(captions, names, runtime)
    return copy.replace(result, features={**result.features, **caption_features})


def extract_media_features(
    media: Media, names: Iterable[str], runtime: Runtime, sampling: SamplingPolicy | None = None
) -> ExtractionResult:
    """Sample `media` and run the named video extractors. `sampling` replaces the default policy."""
    policies = get_sampling_policies(names, sampling)
    frames_by_policy, blank_fraction = sample_frames(media, policies.values())
    frames_by_extractor = {name: frames_by_policy[policy] for name, policy in policies.items()}

    is_blank = not all(frames_by_policy.values())
    features = {} if is_blank else extract_frame_features(frames_by_extractor, runtime)

    frame_times_s: set[float] = set()
    for frames in frames_by_policy.values():
        frame_times_s.update(frame.time_s for frame in frames)

    return ExtractionResult(
        features=features,
        duration_s=media.duration_s,
        frame_count=len(frame_times_s),
        is_blank=is_blank,
        blank_fraction=blank_fraction,
        damage_messages=media.damage_messages,
        frames_by_extractor=frames_by_extractor,
    )


def extract_frame_features(
    frames_by_extractor: Mapping[str, Sequence[Frame]], runtime: Runtime
) -> Features:
    """Run each extractor that is a key of the mapping on its frames."""
    signal_progress()
    features = {}
    for name, extractor_frames in frames_by_extractor.items():
        images = [frame.image for frame in extractor_frames]
        features[name] = get_extractor(name)(images, runtime)
    return features


def extract_caption_features(
    captions: Sequence[str], names: Iterable[str], runtime: Runtime
) -> Features:
    """Run the named caption extractors, if there are any captions."""
    if not captions:
        return {}

    features = {}
    for name in names:
        extractor = get_extractor(name)
        if extractor.modality == "captions":
            features[name] = extractor(captions, runtime)
    return features


def get_sampling_policies(
    names: Iterable[str], default: SamplingPolicy | None = None
) -> dict[str, SamplingPolicy]:
    """Return each video extractor's policy. `default` applies to those that specify none."""
    policies = {}
    for name in names:
        extractor = get_extractor(name)
        if extractor.modality != "video":
            continue
        if default and extractor.sampling == _DEFAULT_SAMPLING:
            policies[name] = default
        else:
            policies[name] = extractor.sampling
    return policies


def is_framewise(names: Iterable[str]) -> bool:
    """Return whether `names` has video extractors, and they all use the default sampling."""
    return set(get_sampling_policies(names).values()) == {_DEFAULT_SAMPLING}
