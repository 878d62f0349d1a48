"""msgspec hooks for the types that MessagePack lacks: NumPy arrays and scalars, and `Fraction`."""

import io
from fractions import Fraction
from typing import Any

import numpy as np
from msgspec.msgpack import Ext

_ARRAY_EXTENSION_CODE = 0


def encode_value(value: object) -> object:
    """Encode an array as bytes, which only a field with an array type can decode."""
    if isinstance(value, np.ndarray):
        buffer = io.BytesIO()
        np.save(buffer, value, allow_pickle=False)
        return buffer.getvalue()
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Fraction):
        return str(value)
    raise NotImplementedError(f"Cannot encode a value of type {type(value).__name__}.")


def encode_tagged_value(value: object) -> object:
    """Encode an array as an extension type, which `decode_extension` decodes in any field."""
    encoded_value = encode_value(value)
    if isinstance(encoded_value, bytes):
        return Ext(_ARRAY_EXTENSION_CODE, encoded_value)
    return encoded_value


def decode_value(value_type: type, value: Any) -> object:
    if value_type is Fraction:
        return Fraction(value)
    return np.load(io.BytesIO(value))


def decode_tagged_value(value_type: type, value: Any) -> object:
    """Decode a field whose arrays `decode_extension` has already decoded."""
    return Fraction(value) if value_type is Fraction else value


def decode_extension(code: int, data: memoryview) -> object:
    return decode_value(np.ndarray, data)
