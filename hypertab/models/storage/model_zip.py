"""The model file: a zip of model.json and arrays.safetensors, whose comment is the SHA-256 of all before it.

In the JSON, numbers, text and lists stand for themselves. An object is either a kind, with its version and
fields, or one of the wrappers in `_encode`. An array is named by its path, such as "steps.1.1.classes_".
"""

import hashlib
import json
from collections.abc import Mapping
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
import safetensors.numpy

from hypertab.models.storage.refusals import never_written, too_new
from hypertab.models.storage.stored_kinds import KINDS, installed_version, kind_name, restore

# Later formats must keep the checksum and the "format" in model.json, or they would pass for damage here.
FORMAT = 2
_DIGEST_LENGTH = 64

Arrays = dict[str, np.ndarray]


def write_model(model: Any) -> bytes:
    arrays: Arrays = {}
    document = {"format": FORMAT, "model": _encode(model, "", arrays)}
    return seal(
        {"model.json": json.dumps(document).encode(), "arrays.safetensors": safetensors.numpy.save(arrays)}
    )


def read_model(archive: ZipFile) -> Any:
    document = json.loads(archive.read("model.json"))
    if document["format"] > FORMAT:
        raise too_new("file format", document["format"], FORMAT)
    return _decode(document["model"], safetensors.numpy.load(archive.read("arrays.safetensors")))


def seal(files: Mapping[str, bytes]) -> bytes:
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        archive.comment = bytes(_DIGEST_LENGTH)
        for name, content in files.items():
            # A bare ZipInfo has a fixed date, so that the same model gives the same bytes.
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED, compresslevel=1)
    body = buffer.getvalue()[:-_DIGEST_LENGTH]
    return body + _digest(body)


def is_sealed(data: bytes) -> bool:
    return data[-_DIGEST_LENGTH:] == _digest(data[:-_DIGEST_LENGTH])


def _digest(body: bytes) -> bytes:
    return hashlib.sha256(body).hexdigest().encode()


def _encode(value: Any, path: str, arrays: Arrays) -> Any:
    def each(items: Any) -> dict[Any, Any]:
        return {key: _encode(item, f"{path}.{key}" if path else str(key), arrays) for key, item in items}

    if value is None or isinstance(value, str) or type(value) in (bool, int, float):
        return value
    if isinstance(value, np.generic):
        return {"number": value.item(), "dtype": value.dtype.name}
    if isinstance(value, list):
        return list(each(enumerate(value)).values())
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value), path, arrays)}
    if isinstance(value, Mapping):
        return {"keys": _encode(list(value), path, arrays), "values": list(each(value.items()).values())}
    if isinstance(value, np.ndarray):
        if value.dtype.names:
            return {"records": each((name, value[name]) for name in value.dtype.names)}
        if value.dtype.kind in "OU":
            return {"labels": _encode(value.tolist(), path, arrays), "dtype": value.dtype.kind}
        # The order in memory is kept, because it decides how a matrix product is rounded.
        axes = sorted(range(value.ndim), key=lambda axis: -value.strides[axis])
        if path in arrays:
            raise TypeError(f"Two arrays would be saved as {path!r}. Give them keys that differ as text.")
        arrays[path] = np.asarray(value.transpose(axes), order="C")
        return {"array": path, "axes": axes}
    name = kind_name(value)
    kind = KINDS[name]
    library = {"library_version": installed_version(kind.library)} if kind.library else {}
    return {"kind": name, "version": kind.version, **library, "fields": each(kind.fields_of(value).items())}


def _decode(node: Any, arrays: Arrays) -> Any:
    def each(nodes: dict[str, Any]) -> dict[str, Any]:
        return {name: _decode(item, arrays) for name, item in nodes.items()}

    if isinstance(node, list):
        return [_decode(item, arrays) for item in node]
    if not isinstance(node, dict):
        return node
    match node:
        case {"kind": name, "version": version, "fields": fields}:
            return restore(name, version, node.get("library_version", ""), lambda: each(fields))
        case {"array": name, "axes": axes}:
            return arrays[name].transpose(np.argsort(axes))
        case {"number": number, "dtype": dtype}:
            return np.dtype(dtype).type(number)
        case {"tuple": items}:
            return tuple(_decode(items, arrays))
        case {"keys": keys, "values": values}:
            return dict(zip(_decode(keys, arrays), _decode(values, arrays), strict=True))
        case {"labels": labels, "dtype": dtype}:
            return np.array(_decode(labels, arrays), dtype=dtype)
        case {"records": nodes}:
            columns = each(nodes)
            layout = np.dtype([(name, column.dtype) for name, column in columns.items()], align=True)
            return np.asarray(np.rec.fromarrays(list(columns.values()), dtype=layout))
    raise never_written(f"an entry with the keys {', '.join(node)}")
