"""BIOM 1 (JSON) and BIOM 2 (HDF5)."""

import json
import unicodedata
from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import Any

import numpy as np

from hypertab.errors import InputError
from hypertab.io.cells.compression import refusing_damage
from hypertab.io.draft import Draft, require_unique
from hypertab.io.infer import name_clues as names
from hypertab.io.infer.units import find_units, first
from hypertab.io.size_limits import check_bytes, check_json, check_shape

HDF5 = b"\x89HDF"
_DAMAGE = (OSError, KeyError, ValueError, TypeError, IndexError, AttributeError, RuntimeError, OverflowError)


def read_biom_json(name: str, data: bytes) -> Draft:
    check_json(name, len(data))
    with refusing_damage(name, "a BIOM 1 (JSON) table", *_DAMAGE):
        content = json.loads(data)
        rows, columns = content["rows"], content["columns"]
        shape = len(rows), len(columns)
        check_shape(name, len(columns), len(rows))
        if tuple(content["shape"]) != shape:
            raise ValueError("the shape is not that of the IDs")
        cells = np.array(content.pop("data"), dtype=float)
        if _text(content["matrix_type"]).lower() == "dense":
            values = cells.reshape(shape)
        else:
            from scipy.sparse import coo_array

            row, column, value = cells.reshape(len(cells), 3).T
            values = coo_array((value, (row.astype(int), column.astype(int))), shape=shape).toarray()
        details = [_details(entries) for entries in (columns, rows)]
        ids = [[_text(entry["id"]) for entry in entries] for entries in (columns, rows)]
        return _draft(Draft(name, "BIOM 1", ids[0], ids[1], values.T), *details)


def _details(entries: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
    # R's biomformat writes bare lists where the standard has named fields.
    held = [entry.get("metadata") or {} for entry in entries]
    held = [item if isinstance(item, dict) else {"taxonomy": item} for item in held]
    return {
        key: [item.get(key) for item in held] for key in dict.fromkeys(key for item in held for key in item)
    }


def read_biom_hdf5(name: str, data: bytes) -> Draft:
    import h5py
    from scipy.sparse import csr_array

    with refusing_damage(name, "a BIOM 2 (HDF5) table", *_DAMAGE), h5py.File(BytesIO(data)) as file:
        datasets: dict[str, Any] = {}

        # Visiting follows no links, so nothing outside this file is read.
        def collect(path: str, item: Any) -> None:
            if isinstance(item, h5py.Dataset) and not (item.external or item.is_virtual):
                datasets[path] = item

        file.visititems(collect)
        shape = datasets["sample/ids"].size, datasets["observation/ids"].size
        check_shape(name, *shape)
        check_bytes(
            name, sum(item.nbytes for path, item in datasets.items() if "observation/matrix" not in path)
        )

        def matrix(axis: str, size: tuple[int, int]) -> Any:
            parts = [datasets[f"{axis}/matrix/{part}"] for part in ("data", "indices", "indptr")]
            check_bytes(name, sum(part.nbytes for part in parts))
            sparse = csr_array(tuple(part[()] for part in parts), shape=size, dtype=float)
            sparse.check_format(full_check=True)
            return sparse

        def details(axis: str) -> dict[str, list[Any]]:
            folder = f"{axis}/metadata/"
            return {
                path.removeprefix(folder).replace("@@SLASH@@", "/"): item[()].tolist()
                for path, item in datasets.items()
                if path.startswith(folder) and item.shape[:1] == datasets[f"{axis}/ids"].shape
            }

        by_sample = matrix("sample", shape)
        ids = [list(map(_text, datasets[f"{axis}/ids"][()].tolist())) for axis in ("sample", "observation")]
        draft = Draft(name, "BIOM 2", ids[0], ids[1], by_sample.toarray())
        try:
            consistent = (by_sample != matrix("observation", shape[::-1]).T).nnz == 0
        except (KeyError, ValueError):
            consistent = False
        if not consistent:
            draft.warn(
                f"{name} is inconsistent: BIOM stores the table twice, and its two copies differ. The copy "
                "stored by sample was read. Check the totals, or export the file again."
            )
        return _draft(draft, details("sample"), details("observation"))


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ";".join(map(_text, value)).rstrip(";")
    text = value.decode() if isinstance(value, bytes) else "" if value is None else str(value)
    return unicodedata.normalize("NFC", text).strip()


def _draft(draft: Draft, samples: Mapping[str, list[Any]], features: Mapping[str, list[Any]]) -> Draft:
    if not draft.values.size:
        raise InputError(f"{draft.name} is empty: it has no samples or no features. Export it again.")
    require_unique(draft.name, draft.samples, "sample ID")
    require_unique(draft.name, draft.features, "feature ID")
    draft.fields = {name: list(map(_text, cells)) for name, cells in samples.items()}
    lineages = next((cells for name, cells in features.items() if names.key(name) in names.LINEAGE), None)
    ranks = {names.RANK_OF_COLUMN.get(names.key(name), -1): cells for name, cells in features.items()}
    if lineages is None and (levels := sorted(ranks.keys() - {-1})):
        lineages = [list(row) for row in zip(*(ranks[level] for level in levels), strict=True)]
    pairs = zip(draft.features, map(_text, lineages or []), strict=False)
    draft.lineages = {
        feature: lineage.replace('"', "") for feature, lineage in pairs if lineage not in ("", feature)
    }

    if np.isinf(draft.values).any():
        raise InputError(f"{draft.place(*first(np.isinf(draft.values)))}: the value is infinite. Correct it.")
    draft.units = find_units(draft.values, of_taxa=True)
    return draft
