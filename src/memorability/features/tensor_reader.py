"""Reading float32 tensors from part of a safetensors file."""

import json
import math

import numpy as np
from numpy.typing import NDArray

from memorability.features.weights import FilePart, Weights

_LENGTH_PREFIX_BYTES = 8  # the length of the JSON header, which precedes it
_DTYPE = np.dtype("<f4")


class TensorReader:
    """Reads the tensors within `data_part` one at a time, to keep memory use low."""

    def __init__(
        self,
        weights: Weights,
        header_part: FilePart,
        data_part: FilePart,
        weights_directory: str | None,
    ) -> None:
        header_location = weights.fetch_part(header_part, weights_directory)
        with header_location.path.open("rb") as file:
            header = file.read(len(header_part.byte_range))
        self._entries = json.loads(header[_LENGTH_PREFIX_BYTES:])

        data_location = weights.fetch_part(data_part, weights_directory)
        self._path = data_location.path
        # A tensor's offset is relative to the end of the header in the original file, and the
        # local file may omit the bytes before `data_part`.
        omitted_byte_count = data_part.byte_range.start - data_location.offset
        self._base_offset = header_part.byte_range.stop - omitted_byte_count

    def get_shape(self, name: str) -> list[int]:
        return list(self._entries[name]["shape"])

    def read_tensor(self, name: str, rows: slice = slice(None)) -> NDArray[np.float32]:
        """Read the tensor `name`, or only the consecutive `rows` of its first axis."""
        row_count, *row_shape = self.get_shape(name)
        row_indices = range(row_count)[rows]
        row_size = math.prod(row_shape)

        tensor_offset, _ = self._entries[name]["data_offsets"]
        row_offset = row_indices.start * row_size * _DTYPE.itemsize
        values = np.fromfile(
            self._path,
            _DTYPE,
            count=len(row_indices) * row_size,
            offset=self._base_offset + tensor_offset + row_offset,
        )
        return values.reshape(-1, *row_shape)
