"""Small files that unpack to something huge, read in one process that has little memory."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from explorer.datasets import read_table
from explorer.reading import limits

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'


def archive(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return file.getvalue()


def xlsx(rows, text="a"):
    file = io.BytesIO()
    openpyxl.Workbook().save(file)
    with zipfile.ZipFile(file) as empty:
        members = {name: empty.read(name) for name in empty.namelist()}
    members["xl/sharedStrings.xml"] = f"<sst {MAIN}><si><t>{text}</t></si></sst>"
    members["xl/worksheets/sheet1.xml"] = (
        f"<worksheet {MAIN}><sheetData>{rows}</sheetData></worksheet>"
    )
    return archive(members)


def ods():
    cell = '<table:table-cell office:value-type="string" table:number-columns-repeated="1000">'
    row = f'<table:table-row table:number-rows-repeated="90000">{cell}<text:p>{"a" * 999}</text:p>'
    table = f'<table:table table:name="a">{row}</table:table-cell></table:table-row></table:table>'
    return {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f"<office:document-content>{table}</office:document-content>",
    }


def parquet(text, rows, target="y", kind=None):
    repeated = pa.DictionaryArray.from_arrays(np.zeros(rows, "int32"), pa.array([text], kind))
    columns = {"a": np.arange(rows) % 7, "text": repeated, "y": np.arange(rows) % 2}
    file = io.BytesIO()
    table = pa.table(columns).rename_columns({target: "target"})
    if kind is not None:  # Arrow writes such a column out in full, so it goes a piece at a time
        piece = table[:100].set_column(1, "text", repeated[:100].dictionary_decode())
        table = pa.concat_tables([piece] * (rows // 100))
    pq.write_table(table, file, store_schema=False, compression="zstd")
    return file.getvalue()


REPEAT = '<row><c t="s"><v>0</v></c><c><v>1</v></c></row>'
ARFF = "@relation r\n@attribute a {%s,b}\n@attribute y {u,v}\n@data\n"
REFUSED = {
    "shared strings": lambda: xlsx(REPEAT * 50_000, "a" * 10_000),
    "more shared strings": lambda: xlsx(REPEAT * 400_000, "a" * 32_000),
    "far row": lambda: xlsx(f'{REPEAT}<row r="900000">{"<c/>" * 9000}<c><v>1</v></c></row>'),
    "ods": lambda: archive(ods()),
    "ods in disguise": lambda: archive(ods() | {"xl/workbook.xml": ""}),
    "parquet labels": lambda: parquet("a" * 10**6, 100_000, target="text"),
    "parquet fixed width": lambda: parquet(b"a" * 10**4, 60_000, kind=pa.binary(10**4)),
    "parquet runs": lambda: parquet("a", 1_000_001),
    "sparse arff": lambda: (ARFF % ("a" * 10**6) + "{}\n" * 50_000).encode(),
    "arff row": lambda: gzip.compress((ARFF % "a" + "ab," * 10**7).encode(), 1),
    "libsvm": lambda: b"1 9999:1\n" * 900_000,
    "one line": lambda: gzip.compress(b"ab " * 10**7, 1),
    "one row of many lines": lambda: gzip.compress((b'"\n",' + b"ab," * 1000) * 10**4, 1),
}
READER = """
import json, resource, sys
from pathlib import Path
import psutil
from explorer.datasets import read_table
read_table(b"a,y\\n1,u\\n2,v\\n")
import sklearn.datasets
cap = psutil.Process().memory_info().data + 600 * 2**20
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
outcomes = {}
for path in Path(sys.argv[1]).iterdir():
    try:
        outcomes[path.name] = repr(read_table(path))
    except ValueError as error:
        outcomes[path.name] = str(error)
print(json.dumps(outcomes))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")
@pytest.mark.slow
def test_under_a_memory_cap_each_is_refused_or_read_cheaply(tmp_path):
    for name, make in (REFUSED | {"parquet text": lambda: parquet("a" * 10**6, 100_000)}).items():
        (tmp_path / name).write_bytes(make())
    run = subprocess.run([sys.executable, "-c", READER, tmp_path], capture_output=True, check=True)
    outcomes = json.loads(run.stdout)
    assert "100,000 rows" in outcomes.pop("parquet text")
    assert "no .xlsx workbook" in outcomes.pop("ods")
    outcomes.pop("ods in disguise")  # damaged or too large, as calamine's versions see it
    assert {name: text for name, text in outcomes.items() if "limit" not in text} == {}


def test_the_unpacking_process_is_held_to_its_memory(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKING_BYTES", 60 * 2**20)
    with pytest.raises(ValueError, match="unpacks to more than the limit"):
        read_table(xlsx(REPEAT * 10_000, "a" * 10_000))
