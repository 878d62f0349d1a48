"""The schema of a recipe's `[[members]]` tables: one class for each value of `network`.

Fields are recipe keys, and model.json stores them in this order.
"""

from collections.abc import Callable, Iterator
from typing import Annotated, Literal, Self

from msgspec import Meta, Struct
from msgspec.structs import replace

from memorability.datasets.precomputed_features import is_precomputed
from memorability.features.extractor import get_extractor
from memorability.model.manifest import MemberInput

_SEQUENCE_POOLINGS = frozenset({"sequence", "padded"})
_SINGLE_INPUT_POOLINGS = frozenset({"each", "counts"})

Probability = Annotated[float, Meta(ge=0, lt=1)]
Weight = Annotated[float, Meta(ge=0)]
Count = Annotated[int, Meta(ge=1, le=10_000)]


class MemberSpec(
    Struct,
    frozen=True,
    kw_only=True,
    forbid_unknown_fields=True,
    omit_defaults=True,
    tag_field="network",
):
    """The keys of every member. `network` selects the subclass, and an unknown key is an error.

    Attributes:
        name: The member's name, unique within its recipe.
        inputs: The features that it reads. A bare feature name is mean-pooled.
        terms: How an input pooled as "counts" selects its vocabulary.
        optional: Whether to omit the member if the data set lacks its feature files.
    """

    name: str
    inputs: Annotated[tuple[str | MemberInput, ...], Meta(min_length=1)]
    terms: Literal["tf-idf", "relevance"] | None = None
    optional: bool = False

    @property
    def network(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def member_inputs(self) -> list[MemberInput]:
        """`inputs`, with each bare feature name converted to a `MemberInput`."""
        return [MemberInput(entry) if isinstance(entry, str) else entry for entry in self.inputs]

    @property
    def feature_names(self) -> list[str]:
        return [member_input.feature for member_input in self.member_inputs]

    def filter_features(self, predicate: Callable[[str], bool]) -> Self:
        """Return a copy with only the inputs whose feature name satisfies `predicate`."""
        inputs = tuple(
            member_input for member_input in self.member_inputs if predicate(member_input.feature)
        )
        return replace(self, inputs=inputs)

    def iter_validation_errors(self) -> Iterator[str]:
        """Yield a message for each invalid combination of keys."""
        for member_input in self.member_inputs:
            if (member_input.pooling == "counts") != _is_term_feature(member_input.feature):
                yield 'pooling must be "counts" if and only if the feature is terms, as in "words".'
            if member_input.steps and member_input.pooling not in _SEQUENCE_POOLINGS:
                yield 'steps requires pooling = "sequence" or "padded".'

        poolings = {member_input.pooling for member_input in self.member_inputs}
        if poolings & _SINGLE_INPUT_POOLINGS and len(self.inputs) > 1:
            yield 'an input pooled as "each" or "counts" must be the only one.'
        if self.terms and "counts" not in poolings:
            yield 'terms requires pooling = "counts".'
        if poolings & _SEQUENCE_POOLINGS and not isinstance(self, SequenceSpec):
            yield "a sequence needs one of these networks: lstm, bi-lstm, cnn-lstm, transformer."


class RidgeSpec(MemberSpec, frozen=True, tag="ridge"):
    """Linear ridge regression. Cross-validation selects its penalty."""


class KernelSpec(MemberSpec, frozen=True, tag="kernel"):
    """Gaussian-kernel ridge regression. Cross-validation selects its penalty and bandwidth."""


class NetworkSpec(MemberSpec, frozen=True, kw_only=True):
    """A neural network, fitted by gradient descent."""

    loss: Literal["mse", "bernoulli", "bernoulli-decay"] = "mse"
    reward_response_time: Weight = 0
    reward_r2: Weight = 0
    hidden: Annotated[tuple[Count, ...], Meta(min_length=1)] = (256, 64)
    dropout: Probability = 0.3
    learning_rate: Annotated[float, Meta(gt=0)] = 1e-3
    weight_decay: Weight = 0.1
    batch_size: Count = 64
    epochs: Count = 60
    patience: Count = 6  # epochs without a lower validation loss before early stopping

    @property
    def predicts_decay(self) -> bool:
        return self.loss == "bernoulli-decay"


class DenseSpec(NetworkSpec, frozen=True, tag="dense"):
    """A multilayer perceptron."""


class SequenceSpec(NetworkSpec, frozen=True):
    """A network whose inputs are sequences of one fixed length."""

    def iter_validation_errors(self) -> Iterator[str]:
        yield from super().iter_validation_errors()
        poolings = {member_input.pooling for member_input in self.member_inputs}
        step_counts = {member_input.steps for member_input in self.member_inputs}
        if poolings - _SEQUENCE_POOLINGS or len(step_counts) > 1 or min(step_counts) < 1:
            yield f"{self.network} needs sequences with the same positive steps."


class LstmSpec(SequenceSpec, frozen=True, tag="lstm"):
    """A unidirectional LSTM."""


class BiLstmSpec(SequenceSpec, frozen=True, tag="bi-lstm"):
    """A bidirectional LSTM."""


class CnnLstmSpec(SequenceSpec, frozen=True, tag="cnn-lstm"):
    """A temporal convolution followed by an LSTM."""


class TransformerSpec(SequenceSpec, frozen=True, tag="transformer"):
    """One transformer encoder layer."""


AnyMemberSpec = (
    RidgeSpec | KernelSpec | DenseSpec | LstmSpec | BiLstmSpec | CnnLstmSpec | TransformerSpec
)


def _is_term_feature(feature_name: str) -> bool:
    if is_precomputed(feature_name):
        return False
    return get_extractor(feature_name).returns_terms
