"""A file, recognised by its content and parsed once."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from hypertab.errors import InputError
from hypertab.io.cells import workbook as excel
from hypertab.io.cells.compression import decompress, open_archive
from hypertab.io.cells.delimited import read_delimited
from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft
from hypertab.io.formats import biom_table as biom
from hypertab.io.formats import qiime2
from hypertab.io.size_limits import check_bytes

Content = Grid | Draft | qiime2.Barplot | qiime2.Unusable

_NOT_TABLES = {
    rb">.*\r?\n[ACGTUN]{20}|@.*\r?\n[ACGTN]+\r?\n\+": "holds sequences, and not a table of their abundances",
    rb"\(+[^\s,:]+:\d": "holds a tree, and not a table of abundances",
    rb" *[\d.]+(?:\t\d+){2,4}\t[UR]\t[01]\t *(?:unclassified|root)\s": (
        "is one sample's Kraken report, which kraken-biom or Bracken must convert"
    ),
    rb"#Compressed Format": "is a compressed count table, which mothur's make.shared must convert",
}


@dataclass(eq=False)
class Source:
    name: str
    sha256: str
    contents: list[Content]
    """One item, or one for each sheet of a workbook."""
    folder: str = ""

    @classmethod
    def from_bytes(cls, name: str, data: bytes, folder: str = "") -> "Source":
        check_bytes(name, len(data))
        with ThreadPoolExecutor(1) as pool:
            digest = pool.submit(sha256, data)
            contents = _parse(name, decompress(name, data))
        return cls(name, digest.result().hexdigest(), contents, folder)

    @classmethod
    def from_path(cls, path: Path) -> "Source":
        try:
            check_bytes(path.name, path.stat().st_size)
            data = path.read_bytes()
        except OSError as error:
            raise InputError(
                f"{path} cannot be opened: {error.strerror}. Give the path of a file."
            ) from error
        return cls.from_bytes(path.name, data, str(path.absolute().parent))

    @cached_property
    def stem(self) -> str:
        endings = r"(?:\.(?:gz|bz2|xz|csv|tsv|txt|tab|biom|qz[av]|xlsx?|ods|shared|bracken))+$"
        return re.sub(endings, "", self.name, flags=re.IGNORECASE) or self.name


def _parse(name: str, data: bytes) -> list[Content]:
    if data.startswith(biom.HDF5):
        return [biom.read_biom_hdf5(name, data)]
    if re.match(rb'(?:\xef\xbb\xbf)?\s*\{\s*"', data):
        return [biom.read_biom_json(name, data)]
    if data.startswith(b"PK\x03\x04"):
        with open_archive(name, data) as archive:
            if not excel.is_workbook(archive):
                return [qiime2.read_archive(name, archive)]
            excel.check_workbook(name, archive)
        return [*excel.read_workbook(name, data)]
    if data.startswith(excel.OLD_EXCEL):
        return [*excel.read_workbook(name, data)]
    for pattern, reason in _NOT_TABLES.items():
        if re.match(pattern, data[:4096]):
            return [qiime2.Unusable(f"{name} {reason}")]
    return [read_delimited(name, data)]
