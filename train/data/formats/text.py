"""From bytes to clean lines, whatever editor or system saved them."""

import codecs
import contextlib
import re
import unicodedata

from ...errors import InputError

BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16, whose mark begins the same
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
INVISIBLE = re.compile(r"[\xad\u200b\u200e\u200f\u2060\ufeff]|\x1b\[[0-9;]*m")
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
SURROGATE = re.compile(r"[\ud800-\udfff]")


def normalize(text: str) -> str:
    """Compose accents, drop invisible characters and leave single, plain spaces."""
    if not text.isprintable():
        text = SURROGATE.sub("\ufffd", CONTROL.sub(" ", INVISIBLE.sub("", text)))
    return " ".join(unicodedata.normalize("NFC", text).split())


def read_lines(raw: bytes, name: str, encoding: str | None = None) -> list[str]:
    """The normalised lines of a file or a pipe, blank ones included."""
    text, _ = decode(raw, name, encoding)
    return [normalize(line) for line in split_lines(text)]


def split_lines(text: str) -> list[str]:
    """Not str.splitlines, which also cuts at breaks that stray into a sentence."""
    return text.removesuffix("\n").split("\n") if text else []


def decode(raw: bytes, name: str, encoding: str | None = None) -> tuple[str, str]:
    """The text, with LF for line ends, and the encoding that it was in.

    `encoding` is for bytes that are not plainly Unicode, so that it can be given for
    two files of which only one needs it.
    """
    encoding = unicode_encoding(raw) or encoding or "utf-8"
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        line = raw[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(
            f"{name}, line {line}: byte {raw[error.start]:#04x} is not {encoding}. "
            "Save the file as UTF-8, or name its encoding: --encoding cp1252 for "
            "Windows in Western Europe and America (cp1250 Central Europe, cp1251 "
            "Cyrillic, cp1256 Arabic, gbk Chinese, cp932 Japanese)."
        ) from None
    except (LookupError, ValueError):
        raise InputError(
            f"--encoding {encoding} is not a text encoding; try cp1252 or utf-8."
        ) from None
    if many_zeros(text):
        raise InputError(f"{name} is not text. Save the sentences as UTF-8 text.")
    line_end = "\r\n" if "\n" in text else "\r"
    return text.replace(line_end, "\n").lstrip("\ufeff"), encoding


def unicode_encoding(raw: bytes) -> str | None:
    """The Unicode encoding that the bytes themselves give away, if any."""
    for mark, encoding in BYTE_ORDER_MARKS.items():
        if raw.startswith(mark):
            return encoding
    with contextlib.suppress(UnicodeDecodeError):
        if not many_zeros(raw.decode("utf-8")):
            return None if raw.isascii() else "utf-8"
    if many_zeros(raw[:2000].decode("latin-1")):
        # UTF-16 writes ASCII, such as spaces and line ends, with a zero beside it.
        texts = {e: raw[:2000].decode(e, "replace") for e in ("utf-16-le", "utf-16-be")}
        encoding = max(texts, key=lambda e: sum(map(str.isascii, texts[e])))
        if texts[encoding].isascii() or re.search(r"[ \t\r\n]", texts[encoding]):
            return encoding
    return None


def many_zeros(text: str) -> bool:
    """More than the stray NUL that a text file may have picked up."""
    return text.count("\0") > 1 + len(text) // 200
