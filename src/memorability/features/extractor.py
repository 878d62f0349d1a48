"""The registry of extractors. Importing it loads none of their code or weights."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from memorability.errors import require_extra, validate_choice
from memorability.features.pretrained_weights import (
    BERT,
    EFFICIENTNET,
    MPNET,
    RESNET,
    SIGLIP,
    XCLIP,
)
from memorability.features.weights import GloveFile, Weights
from memorability.inference.runtime import Runtime
from memorability.shots.sampling_policy import SamplingPolicy

if TYPE_CHECKING:
    import numpy as np

    Vectors = np.ndarray  # one row per frame, caption or word
else:
    Vectors = Any  # importing NumPy would add 50 ms to --help

Features = Mapping[str, Vectors]  # of one item, by extractor name
Modality = Literal["video", "captions"]

SIGLIP_SPACE = "siglip2-base"


@dataclass(frozen=True)
class Extractor:
    """A function from frames or captions to vectors, with what it requires.

    Attributes:
        modality: Whether it takes PIL images or strings.
        function: "module:function" under `memorability.features`, imported on first use. It is
            called with the inputs and a `Runtime`.
        weights: Its pretrained weights, if any.
        sampling: Which frames of a video it receives.
        required_modules: The modules of the train extra that it imports.
        embedding_space: Vectors in the same space can be compared with each other.
        returns_terms: Whether it returns strings instead of vectors.
        measures_motion: Whether its output is the same for every still image.
        revision: Increment it whenever the output changes.
    """

    modality: Modality
    function: str
    weights: Weights | GloveFile | None = None
    sampling: SamplingPolicy = field(default_factory=SamplingPolicy)
    required_modules: tuple[str, ...] = ()
    embedding_space: str | None = None
    returns_terms: bool = False
    measures_motion: bool = False
    revision: int = 1

    @property
    def version(self) -> str:
        """Identifies its output, in manifests and in cache keys."""
        return f"{self.revision}+{self.weights}" if self.weights else str(self.revision)

    def load(self, runtime: Runtime) -> None:
        """Download and load its weights, by running it on no inputs."""
        self([], runtime)

    def __call__(self, inputs: Sequence[Any], runtime: Runtime) -> Vectors:
        require_extra("train", *self.required_modules)
        extract_vectors = resolve_name(f"memorability.features.{self.function}")
        vectors: Vectors = extract_vectors(inputs, runtime)
        return vectors


class ExtractorSelection(NamedTuple):
    """Extractor names, and the one among them that embeds frames in the SigLIP space."""

    names: list[str]
    siglip_name: str


_FIRST_MIDDLE_LAST = SamplingPolicy(fractions=(0, 1 / 2, 1))
_START_OF_EACH_THIRD = SamplingPolicy(fractions=(0, 1 / 3, 2 / 3))
_EIGHT_FRAMES = SamplingPolicy(count=8)

EXTRACTORS = {
    "siglip": Extractor("video", "siglip:embed_images", SIGLIP, embedding_space=SIGLIP_SPACE),
    "siglip-224": Extractor(
        "video", "siglip:embed_full_grid_images", SIGLIP, embedding_space=SIGLIP_SPACE
    ),
    "siglip-mirrored": Extractor(
        "video", "siglip:embed_mirrored_images", SIGLIP, embedding_space=SIGLIP_SPACE
    ),
    "siglip-text": Extractor(
        "captions", "siglip:embed_captions", SIGLIP, embedding_space=SIGLIP_SPACE
    ),
    "resnet50": Extractor(
        "video",
        "backbones:embed_with_resnet50",
        RESNET,
        sampling=_FIRST_MIDDLE_LAST,
        required_modules=("torch", "timm"),
    ),
    "resnet50-sequence": Extractor(
        "video",
        "backbones:embed_with_resnet50",
        RESNET,
        sampling=_EIGHT_FRAMES,
        required_modules=("torch", "timm"),
    ),
    "efficientnet-b3": Extractor(
        "video",
        "backbones:embed_with_efficientnet",
        EFFICIENTNET,
        sampling=_FIRST_MIDDLE_LAST,
        required_modules=("torch", "timm"),
    ),
    "motion-xclip": Extractor(
        "video",
        "backbones:embed_with_xclip",
        XCLIP,
        sampling=_EIGHT_FRAMES,
        required_modules=("torch", "transformers"),
        measures_motion=True,
    ),
    "bert": Extractor(
        "captions", "sentence_encoders:embed_with_bert", BERT, required_modules=("tokenizers",)
    ),
    "mpnet": Extractor(
        "captions", "sentence_encoders:embed_with_mpnet", MPNET, required_modules=("tokenizers",)
    ),
    "colour": Extractor(
        "video", "low_level:extract_colour_histograms", sampling=_START_OF_EACH_THIRD
    ),
    "colourfulness": Extractor(
        "video", "low_level:extract_colourfulness", sampling=_START_OF_EACH_THIRD
    ),
    "blur": Extractor("video", "low_level:extract_sharpness", sampling=_START_OF_EACH_THIRD),
    "faces-cascade": Extractor(
        "video",
        "low_level:extract_face_counts",
        sampling=_START_OF_EACH_THIRD,
        required_modules=("skimage",),
    ),
    "saliency-spectral": Extractor(
        "video",
        "low_level:extract_saliency_histograms",
        sampling=_START_OF_EACH_THIRD,
        required_modules=("scipy",),
    ),
    "aesthetics-prompts": Extractor(
        "video", "zero_shot:score_aesthetics", SIGLIP, sampling=_START_OF_EACH_THIRD
    ),
    "location-emotion": Extractor("captions", "zero_shot:score_locations_and_emotions", SIGLIP),
    "words": Extractor("captions", "terms:extract_unigrams_and_bigrams", returns_terms=True),
    "stems": Extractor(
        "captions", "terms:extract_stems", required_modules=("snowballstemmer",), returns_terms=True
    ),
    "word-vectors-bert": Extractor(
        "captions", "word_vectors:embed_words_with_bert", BERT, required_modules=("tokenizers",)
    ),
    "glove": Extractor("captions", "word_vectors:embed_words_with_glove", GloveFile()),
}


def get_extractor(name: str) -> Extractor:
    """Return the extractor called `name`, or raise `UsageError` with the choices."""
    return EXTRACTORS[validate_choice("extractor", name, EXTRACTORS)]


def find_extractor_in_space(
    feature_names: Iterable[str], space: str, modality: Modality = "video"
) -> str | None:
    """Return the first name whose extractor has the given embedding space and modality."""
    for name in feature_names:
        extractor = EXTRACTORS.get(name)
        if extractor and extractor.embedding_space == space and extractor.modality == modality:
            return name
    return None


def ensure_siglip(names: Iterable[str]) -> ExtractorSelection:
    """Add "siglip" unless `names` has an equivalent. Detecting graphics requires its vectors."""
    names = list(names)
    siglip_name = find_extractor_in_space(names, SIGLIP_SPACE)
    if siglip_name:
        return ExtractorSelection(names, siglip_name)
    return ExtractorSelection([*names, "siglip"], "siglip")
