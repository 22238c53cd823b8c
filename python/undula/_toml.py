"""Python's values as TOML, which the standard library only reads."""

import json
import os
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray


def to_toml(
    tables: Mapping[str, Any], array_keys: tuple[str, ...]
) -> tuple[str, dict[str, NDArray[Any]]]:
    """The text, and the arrays that some of its keys name. Keys set to None are left out."""
    arrays: dict[str, NDArray[Any]] = {}

    def entries(table: Mapping[str, Any]) -> list[str]:
        return [
            f"{spelled('from' if key == 'from_' else str(key))} = {spelled(value, key)}"
            for key, value in table.items()
            if value is not None
        ]

    def spelled(value: Any, key: str = "") -> str:
        if isinstance(value, str | os.PathLike):
            return json.dumps(os.fspath(value), ensure_ascii=False).replace("\x7f", "\\u007f")
        if key in array_keys:
            array = np.asarray(value)
            if array.dtype.kind not in "biufc":
                raise TypeError(f"{key} should be a path or numbers, not {array.dtype}")
            name = f"<array {len(arrays)}>"
            arrays[name] = np.ascontiguousarray(
                array, np.result_type(array, np.float32).char.replace("g", "d").replace("G", "D")
            )
            return spelled(name)
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, Real):
            return repr(float(value))
        if isinstance(value, Mapping):
            return "{" + ", ".join(entries(value)) + "}"
        if isinstance(value, Iterable):
            return "[" + ", ".join(spelled(item, key) for item in value) + "]"
        raise TypeError(f"{key} cannot be {value!r}, a {type(value).__name__}")

    return "\n".join(entries(tables)), arrays
