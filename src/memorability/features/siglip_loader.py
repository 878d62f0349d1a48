"""Loading SigLIP's image and text towers, which are built and cached on first use."""

import os
import shutil
import sys
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from sentencepiece import SentencePieceProcessor

from memorability.errors import ModelError
from memorability.features.encoder_cache import GRAPH_NAME, get_or_build_encoder
from memorability.features.pretrained_weights import SIGLIP, SIGLIP_PARTS
from memorability.features.tensor_reader import TensorReader
from memorability.inference.runtime import Runtime

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

type Tower = Literal["image", "text"]

_CACHE_VERSIONS = {"image": 5, "text": 4}  # increment one with any change to its graph
_TOKENIZER_NAME = "tokenizer.model"
_TOKEN_EMBEDDINGS_NAME = "tokens.f16"

_session_futures: dict[tuple[Tower, Runtime], Future[InferenceSession]] = {}
if sys.platform != "win32":
    # A forked child has no loading thread, so it would wait forever for an unfinished future.
    os.register_at_fork(before=lambda: wait(list(_session_futures.values())))


class Vocabulary(NamedTuple):
    """The text tower's tokenizer, and the file that holds one raw row per token."""

    tokenizer: Any
    embeddings_path: Path


def start_loading_tower(tower: Tower, runtime: Runtime) -> Future[InferenceSession]:
    """Build the tower if necessary, and load it in the background while the first file is decoded.

    Later calls return the same future, unless loading failed.
    """
    future = _session_futures.get((tower, runtime))
    if future is None or (future.done() and future.exception()):
        directory = _get_tower_directory(tower, runtime)
        future = ThreadPoolExecutor(max_workers=1).submit(_create_session, directory, runtime)
        _session_futures[tower, runtime] = future
    return future


@cache
def load_vocabulary(runtime: Runtime) -> Vocabulary:
    directory = _get_tower_directory("text", runtime)
    tokenizer = SentencePieceProcessor(model_proto=(directory / _TOKENIZER_NAME).read_bytes())
    return Vocabulary(tokenizer, directory / _TOKEN_EMBEDDINGS_NAME)


def get_or_build_tower(
    tower: Tower, *, quantised: bool, weights_directory: str | None = None
) -> Path:
    """Return the cache directory of a tower, downloading and building it on first use."""

    def write_files(output_directory: Path) -> None:
        # These import onnx, which takes 100 ms or more.
        from memorability.features import siglip_graph
        from memorability.inference.graph_builder import write_graph

        reader = TensorReader(
            SIGLIP, SIGLIP_PARTS["header"], SIGLIP_PARTS[tower], weights_directory
        )
        if tower == "image":
            build_graph = siglip_graph.build_image_graph
        else:
            build_graph = siglip_graph.build_text_graph
            tokenizer_path = SIGLIP.fetch_part(SIGLIP_PARTS["tokenizer"], weights_directory).path
            shutil.copyfile(tokenizer_path, output_directory / _TOKENIZER_NAME)
            siglip_graph.write_token_embeddings(reader, output_directory / _TOKEN_EMBEDDINGS_NAME)

        graph_path = output_directory / GRAPH_NAME
        write_graph(graph_path, partial(build_graph, reader=reader, quantised=quantised))

    precision = "int8" if quantised else "float32"
    name = f"siglip2-{tower}-{precision}-v{_CACHE_VERSIONS[tower]}"
    return get_or_build_encoder(name, write_files)


def _get_tower_directory(tower: Tower, runtime: Runtime) -> Path:
    return get_or_build_tower(
        tower, quantised=not runtime.uses_gpu, weights_directory=runtime.weights_directory
    )


def _create_session(directory: Path, runtime: Runtime) -> InferenceSession:
    try:
        return runtime.create_session(directory / GRAPH_NAME)
    except Exception as error:  # ONNX Runtime's errors have no narrower base class
        raise ModelError(f"ONNX Runtime cannot load the encoder {directory}: {error}") from error
