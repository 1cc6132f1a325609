"""Fitted models on disk: arrays in a safetensors file, the rest in JSON. Loading runs no stored code."""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

Class = TypeVar("Class", bound=type)
_CLASSES: dict[str, type] = {}


def stored(cls: Class) -> Class:
    """Allow a dataclass of arrays, JSON values and other such dataclasses to be loaded."""
    _CLASSES[cls.__name__] = cls
    return cls


def save(value: Any, folder: Path) -> None:
    arrays: dict[str, NDArray] = {}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.json").write_text(json.dumps(_pack(value, arrays)), encoding="utf-8")
    save_file(arrays, folder / "model.safetensors")


def load(folder: Path) -> Any:
    layout = json.loads((folder / "model.json").read_text(encoding="utf-8"))
    return _unpack(layout, load_file(folder / "model.safetensors"))


def _pack(value: Any, arrays: dict[str, NDArray]) -> Any:
    if isinstance(value, np.ndarray):
        name = str(len(arrays))
        arrays[name] = np.ascontiguousarray(value)
        return {"array": name}
    if is_dataclass(value):
        parts = {field.name: _pack(getattr(value, field.name), arrays) for field in fields(value)}
        return {"class": type(value).__name__, "fields": parts}
    if isinstance(value, dict):
        return {"items": {key: _pack(item, arrays) for key, item in value.items()}}
    return {"value": value}


def _unpack(layout: dict[str, Any], arrays: dict[str, NDArray]) -> Any:
    if "array" in layout:
        return arrays[layout["array"]]
    if "class" in layout:
        parts = {name: _unpack(part, arrays) for name, part in layout["fields"].items()}
        return _CLASSES[layout["class"]](**parts)
    if "items" in layout:
        return {key: _unpack(item, arrays) for key, item in layout["items"].items()}
    return layout["value"]
