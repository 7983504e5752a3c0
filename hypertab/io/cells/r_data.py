"""R's .rds and .RData files -> their objects, and vectors as pandas holds them. Nothing in them is run."""

import re
from io import SEEK_CUR
from typing import Any

import numpy as np
import pandas as pd
from rdata.conversion import convert_char
from rdata.parser import DEFAULT_ALTREP_MAP, RObject, RObjectType
from rdata.parser._parser import parse_r_object_info
from rdata.parser._xdr import ParserXDR

from hypertab.io.size_limits import MAX_CELLS

_NULL = RObjectType.NILVALUE
_ATOMIC = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)


class _Parser(ParserXDR):
    """rdata stops at raw bytes, in which a phyloseq object keeps its sequences. This steps over them."""

    expanded = 0.0

    def parse_R_object(self, *state: Any, **named: Any) -> RObject:
        try:
            return super().parse_R_object(*state, **named)
        except NotImplementedError:
            self.file.seek(-4, SEEK_CUR)
            info = parse_r_object_info(self.parse_int())
            if info.type != RObjectType.RAW:
                raise
        self.parse_string(self.parse_int())
        return RObject(info, None, self.parse_R_object(*state[:2]) if info.attributes else None)

    def expand_altrep_to_object(self, info: RObject, state: RObject) -> Any:
        if state.info.type == RObjectType.REAL:  # 1:n is stored as three numbers
            self.expanded += abs(state.value[0])
        if self.expanded > MAX_CELLS / 10:
            raise ValueError("a sequence is longer than any table")
        return super().expand_altrep_to_object(info, state)


def read_objects(data: bytes) -> dict[str, RObject]:
    """By name. The one object of an .rds file has none."""
    workspace = re.match(rb"RDX[23]\n", data)
    body = memoryview(data)[7 if workspace else 2 :]
    content = _Parser(body, expand_altrep=True, altrep_constructor_dict=DEFAULT_ALTREP_MAP).parse_all().object
    return _by_name(content) if workspace else {"": content}


def _by_name(pairs: RObject | None) -> dict[str, RObject]:
    found = {}
    while pairs is not None and pairs.info.type != _NULL:
        assert pairs.tag is not None
        name = (pairs.tag.referenced_object or pairs.tag).value.value.decode(errors="replace")
        found[name], pairs = pairs.value[0], pairs.value[1]
    return found


def attributes(item: RObject) -> dict[str, RObject]:
    return _by_name(item.attributes)


def texts(item: RObject | None) -> list[str]:
    if item is None or item.info.type == _NULL:
        return []
    return vector(item).astype(str).fillna("").str.strip().tolist()


def vector(item: RObject) -> pd.Series:
    """A factor is a category, a date is text, and NA is missing."""
    own = attributes(item)
    if item.info.type == RObjectType.STR:
        return pd.Series([_text(each) for each in item.value], dtype=str)
    values = pd.Series(item.value)
    if "levels" in own:
        return values.map(dict(enumerate(texts(own["levels"]), 1))).astype("category")
    if unit := next(filter(None, map({"Date": "D", "POSIXct": "s"}.get, texts(own.get("class")))), None):
        return pd.to_datetime(values, unit=unit).astype(str)
    return values.map({True: "TRUE", False: "FALSE"}) if item.info.type == RObjectType.LGL else values


def _text(item: RObject) -> str | None:
    text = convert_char(item, default_encoding="utf_8")
    return text.decode("cp1252", "replace") if isinstance(text, bytes) else text


def frame(item: RObject) -> pd.DataFrame | None:
    """A data frame, or a matrix with names along its columns; None for anything else."""
    own = attributes(item)
    if "row.names" in own and item.info.type == RObjectType.VEC:
        named = zip(texts(own.get("names")), item.value, strict=True)
        columns = [vector(each).rename(name) for name, each in named if _is_column(each)]
        if not columns:
            return None
        # R stores the row names 1 to n as NA and -n.
        table, index = pd.concat(columns, axis=1), own["row.names"]
        return table if np.ma.is_masked(index.value) else table.set_axis(texts(index))
    if "dimnames" not in own or len(shape := own["dim"].value) != 2 or item.info.type not in _ATOMIC:
        return None
    rows, titles = map(texts, own["dimnames"].value)
    cells = vector(item).to_numpy().reshape(tuple(shape), order="F")
    return pd.DataFrame(cells, rows or None, titles, copy=False) if titles else None


def _is_column(item: RObject) -> bool:
    return item.info.type in _ATOMIC and "dim" not in attributes(item)
