"""Bytes, plain or gzipped, to UTF-8 text."""

import codecs
import gzip
import io
import re
from dataclasses import dataclass
from functools import cached_property

import chardet
import pyarrow as pa
import pyarrow.compute as pc

from truegauge.readers import sheet as limits
from truegauge.readers.sheet import Cells, SheetError, check_size

# Each encoding added here is also mistaken for the others in a short text, so the rest need --encoding.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "koi8-r", "gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
)
SAMPLE_BYTES = 2**18
# The ° of °C and the µ of µS in cp1252. Loggers write little else beyond ASCII, and alone they pass for Chinese.
UNIT_SIGNS = re.compile(rb"(?<![\x80-\xff])[\xb0\xb2\xb3\xb5\xba](?![\x80-\xff])")


@dataclass(frozen=True)
class Text:
    content: bytes  # in UTF-8
    encoding: str  # as it was stored
    guessed: str  # the same, where that was a guess
    packed: bool
    partial: bool  # only the start was read, for a preview

    @cached_property
    def start(self) -> str:
        return self.content[:SAMPLE_BYTES].decode("utf-8-sig", "ignore")

    @property
    def described(self) -> str:
        doubt = " (a guess: if names look wrong, give --encoding)" * bool(self.guessed)
        return f"{'gzipped, ' * self.packed}{self.encoding}{doubt}"

    @property
    def unfinished(self) -> bool:
        return self.content[-4096:].rstrip(b"\0")[-1:] not in b"\r\n\x1a"

    def lines(self) -> Cells:
        whole = pa.array([self.content.removeprefix(codecs.BOM_UTF8)], pa.large_string())
        lines = pc.list_flatten(pc.split_pattern(whole, "\n" if b"\n" in self.content else "\r"))
        check_size(len(lines), 1)
        step = 100_000  # a chunk of plain strings holds 2 GB at most
        chunks = (pc.utf8_rtrim(lines[at : at + step], limits.PADDING) for at in range(0, len(lines), step))
        return pa.chunked_array([chunk.cast(pa.string()) for chunk in chunks], pa.string())


def decoded(content: bytes, given: str | None, *, preview: bool) -> Text:
    if packed := content.startswith(b"\x1f\x8b"):
        content = _unpacked(content, limits.PREVIEW_BYTES if preview else limits.MOST_BYTES)
    partial = preview and len(content) > limits.PREVIEW_BYTES
    content = content[: limits.PREVIEW_BYTES] if partial else content
    if len(content) > limits.MOST_BYTES:
        raise too_large()
    in_ascii = content.isascii()
    encoding = given or _detected(content, in_ascii=in_ascii)
    if encoding is None:
        raise undecodable("it is not a workbook, Parquet, or text in a usual encoding")
    try:
        if partial or not (codecs.lookup(encoding).name == "utf-8" and in_ascii):
            content = codecs.getincrementaldecoder(encoding)().decode(content).encode()
    except UnicodeError:
        raise undecodable(f"it is not all {encoding} text") from None
    start = content[: limits.PREVIEW_BYTES]
    if len(start) == limits.PREVIEW_BYTES and b"\n" not in start and b"\r" not in start:
        raise SheetError(f"a line is longer than the limit of {limits.PREVIEW_BYTES:,} bytes. Is this a table?")
    if partial:
        content = content[: max(content.rfind(b"\n"), content.rfind(b"\r")) + 1]
    return Text(content, encoding, "" if given or encoding.startswith("utf") else encoding, packed, partial)


def _unpacked(content: bytes, most: int) -> bytes:
    """Stops soon after `most` bytes."""
    unpacked = io.BytesIO()
    with gzip.GzipFile(fileobj=io.BytesIO(content)) as file:
        while unpacked.tell() <= most and (block := file.read(limits.PREVIEW_BYTES)):
            unpacked.write(block)
    return unpacked.getvalue()


def _detected(content: bytes, *, in_ascii: bool) -> str | None:
    sample = content[:SAMPLE_BYTES] if b"\0" in content[:100] else b"" if in_ascii else _lines_with_letters(content)
    usual = "utf-8" if in_ascii else "cp1252"
    found = chardet.detect(sample, include_encodings=ENCODINGS, empty_input_encoding=usual, compat_names=False)
    return found["encoding"]


def _lines_with_letters(content: bytes) -> bytes:
    """Different lines that go beyond ASCII. Among thousands of figures, their few letters would drown."""
    blocks = (at for at in range(0, len(content), SAMPLE_BYTES) if not content[at : at + SAMPLE_BYTES].isascii())
    start = next(blocks)  # the block before it is ASCII, so no character is split here
    lines = UNIT_SIGNS.sub(b"", content[start : start + 2 * SAMPLE_BYTES]).splitlines()
    whole = lines[:-1] if start + 2 * SAMPLE_BYTES < len(content) else lines
    return b"\n".join({re.sub(rb"[\d.,-]", b"", line): line for line in whole if not line.isascii()}.values())


def too_large() -> SheetError:
    return SheetError(f"it holds more than the limit of {limits.MOST_BYTES:,} bytes. Split it into several files.")


def undecodable(cause: str) -> SheetError:
    return SheetError(f"{cause}. If it is a table, save it as UTF-8 or give --encoding (gbk, cp1251, utf-16-le, ...).")
