"""BIOM 1 (JSON) and BIOM 2 (HDF5). biom-format reads them, once they are known to be safe to read."""

import json
import unicodedata
from collections.abc import Callable
from io import BytesIO
from itertools import product
from typing import Any

import numpy as np

from hypertab.io.cells.compression import refusing_damage
from hypertab.io.draft import Draft
from hypertab.io.infer import name_clues as names
from hypertab.io.size_limits import MAX_PARSED_BYTES, check_bytes, check_shape, check_size

_ATTRIBUTES = ("id", "type", "creation-date", "generated-by")
# h5py raises SystemError where a walk meets a broken link.
_DAMAGE = (LookupError, TypeError, AttributeError, OverflowError, SystemError)


def read_json(name: str, data: bytes) -> list[Draft]:
    cure = "Convert it with: biom convert --to-hdf5."
    check_size(name, len(data) / 2**20, MAX_PARSED_BYTES // 2**20, "MB for BIOM 1 (JSON)", cure)
    with refusing_damage(name, "a BIOM 1 (JSON) table", *_DAMAGE):
        content = json.loads(data)
        rows, columns, layout = content["rows"], content["columns"], _text(content["matrix_type"]).lower()
        check_shape(name, len(columns), len(rows))
        held = [len(content["data"]), *set(map(len, content["data"]))]
        if content["shape"] != [len(rows), len(columns)] or (layout == "dense" and held != content["shape"]):
            raise ValueError("the shape is not that of the IDs")
        # R's biomformat writes bare lists where the standard has text or named fields.
        for entry in (*rows, *columns):
            details = entry.get("metadata") or {}
            entry["metadata"] = details if isinstance(details, dict) else {"taxonomy": details}
            entry["id"] = _text(entry["id"])
        content |= {"type": None, "date": None, "generated_by": None, "matrix_element_type": "float"}
        content |= {"matrix_type": layout, "data": content["data"] or [[0, 0, 0]]}
        return [_read(name, "BIOM 1", lambda table: table.from_json(content))]


def read_hdf5(name: str, data: bytes) -> list[Draft]:
    import h5py
    from scipy.sparse import csr_array

    with refusing_damage(name, "a BIOM 2 (HDF5) table", *_DAMAGE), h5py.File(BytesIO(data), "r+") as file:
        links: dict[str, Any] = {}
        file.visititems_links(links.__setitem__)
        if not all(isinstance(link, h5py.HardLink) for link in links.values()):
            raise ValueError("a link may lead to another file")
        datasets = {path: file[path] for path in links if isinstance(file[path], h5py.Dataset)}
        if any(item.external or item.is_virtual for item in datasets.values()):
            raise ValueError("the values are in another file")
        shape = file["sample/ids"].size, file["observation/ids"].size
        check_shape(name, *shape)
        for copy in ("observation/matrix", "sample/matrix"):
            check_bytes(name, sum(item.nbytes for path, item in datasets.items() if copy not in path))

        def checked(axis: str, size: tuple[int, int]) -> Any:
            """biom-format trusts the indices, and one out of bounds would crash it."""
            parts = tuple(file[f"{axis}/matrix/{part}"][()] for part in ("data", "indices", "indptr"))
            matrix = csr_array(parts, shape=size, dtype=float)
            matrix.check_format(full_check=True)
            return matrix

        by_sample = checked("sample", shape)
        # Other programs leave out parts that biom-format insists on. Only the copy in memory is changed.
        file.attrs.update(dict.fromkeys(_ATTRIBUTES, ""), shape=shape[::-1])
        for path in map("/".join, product(("sample", "observation"), ("metadata", "group-metadata"))):
            if path in datasets or (path in links and "group" in path):
                del file[path]
            file.require_group(path)
        # By default it drops the empty levels of a lineage, which moves the others to the wrong ranks.
        whole = dict.fromkeys(("taxonomy", "Taxonomy"), _text)
        draft = _read(name, "BIOM 2", lambda table: table.from_hdf5(file, parse_fs=whole))
        try:
            consistent = (by_sample != checked("observation", shape[::-1]).T).nnz == 0
        except (KeyError, ValueError):
            consistent = False
    if not consistent:
        draft.warn(
            f"{name} is inconsistent: BIOM stores the table twice, and its two copies differ. The copy "
            "stored by sample was read. Check the totals, or export the file again."
        )
    return [draft]


def _text(value: Any) -> str:
    if isinstance(value, list | np.ndarray):
        return ";".join(map(_text, value)).rstrip(";")
    text = value.decode() if isinstance(value, bytes) else "" if value is None else str(value)
    return unicodedata.normalize("NFC", text).strip()


def _read(name: str, format: str, parse: Callable[[Any], Any]) -> Draft:
    from biom import Table
    from biom.err import errstate
    from biom.exception import BiomException

    # Duplicates are refused later, by name.
    with refusing_damage(name, format, BiomException), errstate(obsdup="ignore", sampdup="ignore"):
        table = parse(Table)

    def details(axis: str) -> dict[str, list[str]]:
        held = table.metadata(axis=axis) or ()
        keys = dict.fromkeys(key for item in held for key in item)
        return {key: [_text(item.get(key)) for item in held] for key in keys}

    samples, features = (list(map(_text, table.ids(axis).tolist())) for axis in ("sample", "observation"))
    draft = Draft(name, format, samples, features, table.matrix_data.T.toarray("C"), details("sample"))
    columns = {names.key(title): cells for title, cells in details("observation").items()}
    ranks = sorted(columns.keys() & names.RANK_OF_COLUMN, key=names.RANK_OF_COLUMN.__getitem__)
    joined = [_text(list(row)) for row in zip(*map(columns.__getitem__, ranks), strict=True)]
    lineages = next((cells for key, cells in columns.items() if key in names.LINEAGE), joined)
    draft.add_lineages(zip(features, (text.replace('"', "") for text in lineages), strict=False))
    return draft
