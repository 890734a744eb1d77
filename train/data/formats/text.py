"""From bytes to clean lines, whatever editor or system saved them."""

import codecs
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
ENCODINGS = (
    "Save the file as UTF-8, or name its encoding: --encoding cp1252 for Windows in "
    "Western Europe and America (cp1250 Central Europe, cp1251 Cyrillic, cp1256 "
    "Arabic, gbk Chinese, cp932 Japanese), or --encoding utf-16-le."
)
INVISIBLE = re.compile(r"[\xad\u200b\u200e\u200f\u2060\ufeff]|\x1b\[[0-9;]*m")
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
SURROGATE = re.compile(r"[\ud800-\udfff]")


def normalize(text: str) -> str:
    """Compose accents, drop invisible characters and leave single, plain spaces."""
    if not text.isprintable():
        text = SURROGATE.sub("\ufffd", CONTROL.sub(" ", INVISIBLE.sub("", text)))
    return " ".join(unicodedata.normalize("NFC", text).split())


def clean(text: str) -> str:
    """As `normalize`, but it keeps spaces, tabs and line breaks."""
    text = re.sub(r"\r+\n?", "\n", INVISIBLE.sub("", SURROGATE.sub("\ufffd", text)))
    text = CONTROL.sub(lambda found: found[0] * (found[0] in "\t\n"), text)
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def read_lines(raw: bytes, name: str, encoding: str | None = None) -> list[str]:
    """The normalised lines of a file or a pipe, blank ones included."""
    text, _ = decode(raw, name, encoding)
    return [normalize(line) for line in split_lines(text)]


def split_lines(text: str) -> list[str]:
    """Not str.splitlines, which also cuts at breaks that stray into a sentence."""
    return text.removesuffix("\n").split("\n") if text else []


def decode(raw: bytes, name: str, encoding: str | None = None) -> tuple[str, str]:
    """The text, with LF for line ends, and the encoding that it was in.

    `encoding` is not applied to valid UTF-8, so that it can be given for two files of
    which only one needs it.
    """
    if not encoding or is_utf8(raw):
        encoding = "utf-8"
    encoding = unicode_encoding(raw) or encoding
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        line = raw[: error.start].decode(encoding, "replace").count("\n") + 1
        problem = f"line {line}: byte {raw[error.start]:#04x} is not {encoding}"
        raise InputError(f"{name}, {problem}. {ENCODINGS}") from None
    except (LookupError, ValueError):
        raise InputError(f"{encoding} is not a text encoding. {ENCODINGS}") from None
    if many_zeros(text):
        raise InputError(f"{name} is not text in {encoding}. {ENCODINGS}")
    line_end = "\r\n" if "\n" in text else "\r"
    return text.replace(line_end, "\n").lstrip("\ufeff"), encoding


def unicode_encoding(raw: bytes) -> str | None:
    """The encoding that a byte-order mark names, if there is one."""
    return next((e for m, e in BYTE_ORDER_MARKS.items() if raw.startswith(m)), None)


def is_utf8(raw: bytes) -> bool:
    """UTF-16 with its zeros, and ISO 2022 with its escapes, only look like it."""
    text = raw.decode("utf-8", "ignore")
    return text.encode() == raw and not many_zeros(text) and "\x1b$" not in text


def many_zeros(text: str) -> bool:
    """More than the stray NUL that a text file may have picked up."""
    return text.count("\0") > 1 + len(text) // 200
