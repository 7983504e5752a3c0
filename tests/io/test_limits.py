import gzip
import io
import json
import tracemalloc

import openpyxl
import pytest

from hypertab.errors import InputError
from hypertab.io import size_limits
from hypertab.io.cells import compression


@pytest.fixture
def refuses_cheaply(load):
    def check(content, message):
        tracemalloc.start()
        try:
            with pytest.raises(InputError, match=message):
                load(content)
            assert tracemalloc.get_traced_memory()[1] < 50 * 2**20
        finally:
            tracemalloc.stop()

    return check


def test_a_file_that_unpacks_past_the_limit(refuses_cheaply, monkeypatch):
    monkeypatch.setattr(size_limits, "MAX_BYTES", 100 * 2**20)
    monkeypatch.setattr(compression, "_UNMEASURED_BYTES", 2**20)
    refuses_cheaply(gzip.compress(b"0," * 2**20) * 60, "larger than the limit of 100 MB")


def test_too_many_lines_are_refused_while_unpacking(refuses_cheaply):
    refuses_cheaply(gzip.compress(b"\n" * 2**20) * 100, "rows or columns")


def test_a_sparse_table_of_too_many_cells(refuses_cheaply):
    ids = [{"id": str(number)} for number in range(20_000)]
    table = {"rows": ids, "columns": ids, "shape": [20_000] * 2, "matrix_type": "sparse", "data": []}
    refuses_cheaply(json.dumps(table), "20,000 x 20,000 cells")


def test_short_rows_under_a_huge_header(refuses_cheaply):
    refuses_cheaply(b"id" + b",a" * 20_000 + b"\n" + b"s,1\n" * 20_000, "more than the limit")


def test_a_workbook_with_one_far_cell(refuses_cheaply):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD20000"] = 1
    book.save(file)
    refuses_cheaply(file.getvalue(), "more than the limit")


def test_a_truncated_gzip(refuses_cheaply, counts):
    refuses_cheaply(gzip.compress(counts.to_csv().encode())[:-20], "cut short or damaged")


@pytest.mark.parametrize("step", ["hypertab.io.source.read_file", "hypertab.io.study_reader.read_one_table"])
def test_running_out_of_memory_gives_one_message(load, counts, monkeypatch, step):
    monkeypatch.setattr(step, lambda *_: bytearray(2**62))
    with pytest.raises(InputError, match="not enough free memory"):
        load(counts)
