"""Creating ONNX Runtime sessions on the configured device."""

import os
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memorability.config import Config, Device
from memorability.errors import ModelError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_CUDA_PROVIDER = "CUDAExecutionProvider"
_CPU_PROVIDER = "CPUExecutionProvider"
_LOG_SEVERITY_FATAL = 4


@dataclass(frozen=True)
class Runtime:
    """The settings with which one process runs its encoders.

    Attributes:
        device: Where the graphs run.
        thread_count: The number of threads for each operator.
        weights_directory: A directory of pretrained weights to use instead of the hub.
    """

    device: Device = "cpu"
    thread_count: int = 1
    weights_directory: str | None = None

    @classmethod
    def from_config(cls, config: Config, thread_count: int = 1) -> Runtime:
        weights_directory = None if config.weights is None else os.fspath(config.weights)
        return cls(config.device, thread_count, weights_directory)

    @property
    def uses_gpu(self) -> bool:
        """Whether sessions run on CUDA. Raises `ModelError` if "cuda" is set but unavailable."""
        if self.device == "cpu":
            return False
        cuda_error = get_cuda_error()
        if cuda_error and self.device == "cuda":
            raise ModelError(f"Cannot use CUDA: {cuda_error}")
        return not cuda_error

    def create_session(self, graph: Path | bytes) -> InferenceSession:
        onnxruntime = _import_onnxruntime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.thread_count
        options.log_severity_level = _LOG_SEVERITY_FATAL
        # Spinning idle threads compete with the decoder, which costs 10% of a timeline's time.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")

        providers = [_CUDA_PROVIDER, _CPU_PROVIDER] if self.uses_gpu else [_CPU_PROVIDER]
        return onnxruntime.InferenceSession(graph, options, providers)


@cache
def get_cuda_error() -> str:
    """Return the reason why CUDA cannot be used, or an empty string if it can.

    This creates a test session, because ONNX Runtime falls back to the CPU without an error.
    """
    if not _has_cuda_provider_library():
        return (
            "this ONNX Runtime has no GPU support. "
            "Run: pip uninstall onnxruntime && pip install 'onnxruntime-gpu[cuda,cudnn]'"
        )

    probe_graph = _build_probe_graph()
    onnxruntime = _import_onnxruntime()
    onnxruntime.preload_dlls()
    try:
        session = onnxruntime.InferenceSession(
            probe_graph, providers=[_CUDA_PROVIDER], enable_fallback=0
        )
    except Exception as error:  # ONNX Runtime's errors have no narrower base class
        return str(error)

    if _CUDA_PROVIDER in session.get_providers():
        return ""
    return "the GPU driver, CUDA or cuDNN did not load. Check nvidia-smi."


def _has_cuda_provider_library() -> bool:
    """Check the installed files, which takes 1 ms, instead of importing the package."""
    spec = find_spec("onnxruntime")
    if spec is None or spec.origin is None:
        return False
    return any(Path(spec.origin).parent.glob("capi/*_cuda.*"))


def _build_probe_graph() -> bytes:
    from memorability.inference.graph_builder import GraphBuilder  # onnx takes 100 ms to import

    graph = GraphBuilder()
    value = graph.add_input("x", "float32", 1)
    return graph.serialize(graph.add_node("Relu", value))


@cache
def _import_onnxruntime() -> Any:
    """Import with telemetry disabled. It takes 70 ms, which only the workers need to spend."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime
