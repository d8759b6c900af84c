"""Writes the seeds in the folders here. Run it here, with numpy, pyarrow and zstd installed.

Each is as small as its format allows, since a run's time grows with its input.
"""
import bz2
import datetime
import decimal
import gzip
import io
import json
import lzma
import pathlib
import pickle
import sqlite3
import subprocess
import tarfile
import types
import zipfile

import numpy
import pyarrow
import pyarrow.parquet

LOG = b"".join(b"step %d loss 0.%d\n" % (step, step * 7919 % 1000) for step in range(12))


def write(target, name, content):
    pathlib.Path(target).mkdir(exist_ok=True)
    pathlib.Path(target, name).write_bytes(content)


def compressed():
    write("gzip", "two.gz", gzip.compress(LOG, mtime=0) + gzip.compress(b"end\n", 0, mtime=0))
    write("bzip2", "two.bz2", bz2.compress(LOG, 1) + bz2.compress(b"aaaaaaaa\n", 1))
    lzma2 = {"id": lzma.FILTER_LZMA2, "dict_size": 4096}
    write("xz", "two.xz", lzma.compress(LOG, filters=[lzma2]) + lzma.compress(b"", filters=[lzma2]))
    for name in ["DELTA", "X86"]:
        filters = [{"id": getattr(lzma, f"FILTER_{name}")}, lzma2]
        packed = lzma.compress(LOG, check=lzma.CHECK_NONE, filters=filters)
        write("xz", f"{name.lower()}.xz", packed)
    for level, content in [(1, LOG), (19, b"".join(b"%d," % (n**3 % 997) for n in range(200)))]:
        command = ["zstd", f"-{level}", f"--stream-size={len(content)}"]
        frame = subprocess.check_output(command, input=content)
        write("zstd", f"level-{level}.zst", b"\x50\x2a\x4d\x18\1\0\0\0a" + frame)


def tar(name, layout, path, kind=tarfile.REGTYPE, content=b"", **attributes):
    member = tarfile.TarInfo(path)
    member.type, member.size, member.linkname = kind, len(content), "../b"
    member.pax_headers = attributes
    write("tar", name, member.tobuf(layout) + content.ljust(512, b"\0"))


class Pipe(io.BytesIO):
    """A writer that cannot seek puts each member's length behind it."""

    def seek(self, *_):
        raise OSError


def zipped(file, members, method=zipfile.ZIP_STORED, extra=b"", is_large=False):
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)
            member.compress_type, member.extra = method, extra
            with archive.open(member, "w", force_zip64=is_large) as opened:
                opened.write(content)
    return file.getvalue()


def archives():
    tar("plain.tar", tarfile.USTAR_FORMAT, "a/train.log", content=LOG)
    tar("long-name.tar", tarfile.GNU_FORMAT, "a/" * 60 + "b", tarfile.SYMTYPE)
    tar("pax.tar", tarfile.PAX_FORMAT, "é.log", content=LOG, size=str(len(LOG)))
    tar("sparse.tar", tarfile.GNU_FORMAT, "a", tarfile.GNUTYPE_SPARSE)
    members = {"a/train.log": LOG, "é": b"end\n"}
    write("zip", "deflated.zip", zipped(io.BytesIO(), members, zipfile.ZIP_DEFLATED))
    write("zip", "zip64.zip", zipped(io.BytesIO(), {"a": b"end\n"}, is_large=True))
    write("zip", "piped.zip", zipped(Pipe(), members, zipfile.ZIP_DEFLATED)[:-22])


def training_arguments():
    inner = types.SimpleNamespace(rate=3e-5, _hidden=1)
    arguments = types.SimpleNamespace(a=inner, b=inner, c=[None, True, 2**40], d=("x", -1), e={})
    for protocol in [2, 4]:
        members = {"a/data.pkl": pickle.dumps(arguments, protocol)}
        content = zipped(io.BytesIO(), members, extra=b"FB\0\0")
        write("training-args", f"protocol-{protocol}.bin", content)


def mlflow():
    database = sqlite3.connect(":memory:")
    database.executescript(f"""
        pragma page_size = 512;
        create table runs (run_uuid, name, status, lifecycle_stage);
        create table params (run_uuid, key, value);
        create table metrics (run_uuid, key, value, timestamp, step, is_nan);
        insert into runs values ('a', 'kept', 'FAILED', 'active'), ('b', '', '', 'deleted');
        insert into params values ('a', 'long', '{"x" * 500}');
        insert into metrics values ('a', '{"y" * 300}', 0.5, 1700000000000, 1, 0),
            ('a', '{"z" * 300}', 0, 1700000001000, 2, 1);
    """)
    write("mlflow", "mlflow.db", database.serialize())


def arrays():
    rows = [(1, 0.75), (0, 0.25), (1, 0.5)]
    for name, array in {
        "column": numpy.array([0.5, 0.25], ">f2"),
        "pairs": numpy.asfortranarray(rows),
        "records": numpy.array(rows, [("label", "i1"), ("score", "<f4")]),
        "words": numpy.array([("é", 1, 0.5)] * 2, [("id", "U1"), ("label", "?"), ("score", "f2")]),
        "buckets": numpy.array([[0, 2, 5], [9, 4, 0]], "u2"),
    }.items():
        file = io.BytesIO()
        numpy.save(file, array)
        write("numpy", f"{name}.npy", file.getvalue())


def table(name, values, kind=None, **options):
    defaults = dict(compression="none", write_statistics=False, store_schema=False)
    defaults["data_page_version"] = "1.0"
    if "column_encoding" in options:
        defaults["use_dictionary"] = False
    file = io.BytesIO()
    column = pyarrow.array(values, kind)
    pyarrow.parquet.write_table(pyarrow.table({"a": column}), file, **defaults | options)
    write("parquet", f"{name}.parquet", file.getvalue())


def tables():
    words = ["ab", None, "abc", "ab"]
    for codec in ["snappy", "gzip", "lz4", "zstd"]:
        table(codec, words, compression=codec)
    table("version-2", [0.5, None] * 20, compression="zstd", data_page_version="2.0")
    table("lists", [[0.25, None], [], None], write_statistics=True)
    table("lists-2", [[0.25, None], [], None], data_page_version="2.0")
    table("strings", words, column_encoding="PLAIN")
    table("structs", [{"b": 1, "c": True}, None], row_group_size=1)
    table("flags", [True, None, False], column_encoding="RLE", data_page_version="2.0")
    table("decimals", [decimal.Decimal("-1.25"), None])
    table("times", [datetime.datetime(2025, 1, 2)], use_deprecated_int96_timestamps=True)
    table("dates", [datetime.date(2025, 1, 2)], column_encoding="PLAIN")
    table("deltas", [5, 3, None, 900], column_encoding="DELTA_BINARY_PACKED")
    table("lengths", words, column_encoding="DELTA_LENGTH_BYTE_ARRAY")
    table("prefixes", words, column_encoding="DELTA_BYTE_ARRAY")
    table("split", [0.5, 0.25], pyarrow.float32(), column_encoding="BYTE_STREAM_SPLIT")
    table("split-fixed", [b"ab", b"cd"], pyarrow.binary(2), column_encoding="BYTE_STREAM_SPLIT")


def texts():
    outputs = [{"text": ["a", "b\n"]}, {"data": {"text/plain": "c"}}, {"traceback": ["Error"]}]
    write("notebook", "outputs.ipynb", json.dumps({"cells": [{"outputs": outputs}]}).encode())
    # The fixtures of these two forms are too long, so only their starts are taken.
    programs = pathlib.Path("../../tests/fixtures/programs")
    program = json.loads((programs / "json/model.json").read_text())
    block = program["program"]["regions"][0]["blocks"][0]
    block["ops"] = block["ops"][3:6]
    write("program", "model.json", json.dumps(program, separators=(",", ":")).encode())
    text = " ".join((programs / "expected/model.pbtxt").read_text().split())
    variable = text[: text.index(" vars {", text.index("vars {"))]
    operator = text[text.index(" ops {") :].split(" ops {")[1]
    write("program", "model.pbtxt", f"{variable} ops {{{operator} }}".encode())


for make in [compressed, archives, training_arguments, mlflow, arrays, tables, texts]:
    make()
