"""The two published models of the last stages, and reading their files with NumPy.

A learner is given all of this, because it is about file formats and not about models.
"""

import json
import re
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from ..data.download import cache_folder
from ..errors import InputError

CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"


class File(NamedTuple):
    name: str
    size: int  # in bytes
    sha256: str


@dataclass(frozen=True)
class Model:
    repository: str
    revision: str
    files: tuple[File, ...]

    @property
    def folder(self) -> Path:
        """Where the demos keep its files."""
        return cache_folder() / "models" / self.repository.partition("/")[2]

    def url(self, file: File, hub: str = "https://huggingface.co") -> str:
        return f"{hub}/{self.repository}/resolve/{self.revision}/{file.name}"


T5_SMALL = Model(
    "google-t5/t5-small",
    "df1b051c49625cf57a3d0d8d3863ed4d13564fe4",
    (
        File(
            CONFIG,
            1_206,
            "530e25060e3a8d5f7b0fcf53bfea9f3601165161f3b1914676e98d97cf07bcf1",
        ),
        File(
            TOKENIZER,
            1_389_353,
            "d2acde0d8d71dd30a711834b07781b9c89feaac33fd332f60507699282740066",
        ),
        File(
            WEIGHTS,
            242_043_056,
            "bd944e5f1b3ad9b70dd9d00010a517059e19265671076b8b0a4a58d9491842bc",
        ),
    ),
)
SMOLLM2 = Model(
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    (
        File(
            CONFIG,
            861,
            "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a",
        ),
        File(
            TOKENIZER,
            2_104_556,
            "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
        ),
        File(
            WEIGHTS,
            269_060_552,
            "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
        ),
    ),
)


def download(model: Model, *names: str) -> Path:
    """The model's folder, with the named files or with all. Each is fetched once.

    This is for the demos, so a failure ends the program with a message.
    """
    for file in model.files:
        path, url = model.folder / file.name, model.url(file)
        is_there = path.is_file() and path.stat().st_size == file.size
        if is_there or file.name not in (names or [file.name]):
            continue
        print(f"Downloading {url} ({file.size:,} bytes), once.", file=sys.stderr)
        try:
            import pooch

            pooch.get_logger().setLevel("WARNING")
            pooch.retrieve(url, file.sha256, file.name, model.folder, progressbar=True)
        except (ImportError, OSError, ValueError) as error:
            fix = f"Try again, or fetch it some other way and save it as {path}."
            print(f"That failed: {error}\n{fix}", file=sys.stderr)
            raise SystemExit(2) from None
    return model.folder


@contextmanager
def reading(path: Path) -> Iterator[BinaryIO]:
    """The open file. Whatever goes wrong with its content gets the same message."""
    try:
        with path.open("rb") as file:
            yield file
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        problem = f"{path} is missing or damaged. Delete it, and fetch it again."
        raise InputError(problem) from None


def read_sizes(folder: Path, *names: str) -> list[int]:
    """These settings of the model, such as its number of heads."""
    with reading(folder / CONFIG) as file:
        config = json.load(file)
        return [int(config[name]) for name in names]


def read_weights(folder: Path) -> dict[str, np.ndarray]:
    """Every weight by its name, in float32. Only one is read at a time.

    A safetensors file has three parts: the length of its header in eight bytes, the
    header, and the numbers. The header is JSON, and says where each array lies.
    """
    path, weights = folder / WEIGHTS, {}
    with reading(path) as file:
        length = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(min(length, path.stat().st_size)))
        header.pop("__metadata__", None)
        for name, about in header.items():
            start, end = about["data_offsets"]
            file.seek(8 + length + start)
            dtype = {"F32": "<f4", "BF16": "<u2"}[about["dtype"]]
            array = np.frombuffer(file.read(end - start), dtype)
            if about["dtype"] == "BF16":  # which is the upper half of a float32
                array = np.left_shift(array, 16, dtype=np.uint32).view(np.float32)
            weights[name] = array.reshape(about["shape"])
    return weights


def read_unigram(folder: Path) -> tuple[list[str], dict[str, float]]:
    """T5's pieces in the order of their ids, and the log p of each ordinary piece."""
    with reading(folder / TOKENIZER) as file:
        content = json.load(file)
        special = {token["content"] for token in content["added_tokens"]}
        rows = content["model"]["vocab"]
        scores = {piece: score for piece, score in rows if piece not in special}
    return [piece for piece, _ in rows], scores


def read_bpe(folder: Path) -> tuple[list[bytes], list[tuple[bytes, bytes]]]:
    """The tokens in the order of their ids, and the merges in the order of learning.

    JSON holds text, so the file has a visible character for each byte. The bytes that
    have none of their own get those from number 256 on, which makes a space Ġ.
    """
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in visible]
    table = dict(enumerate(others, 256))

    def as_bytes(token: str) -> bytes:
        return token.translate(table).encode("latin-1")

    with reading(folder / TOKENIZER) as file:
        model = json.load(file)["model"]
        tokens = sorted(model["vocab"], key=model["vocab"].get)
        pairs = [merge.split(" ") for merge in model["merges"]]
        merges = [(as_bytes(a), as_bytes(b)) for a, b in pairs]
        return [as_bytes(token) for token in tokens], merges


CONTROLS = re.compile("[\x01-\x08\x0b\x0e-\x1f\x7f\x8f\x9f]")
INVISIBLE = re.compile("[\u200b-\u200f\u2581\ufeff\ufffd]")


def normalize(text: str) -> str:
    """The text as T5 was trained on it: "ﬁ" becomes "fi", and "²" becomes "2".

    T5's file has a table of its own for this, which is very close to Unicode's NFKC.
    They differ on a letter that is followed by two separate accents.
    """
    return INVISIBLE.sub(" ", CONTROLS.sub("", unicodedata.normalize("NFKC", text)))


# One digit; an ending such as 's; letters; other signs; or spaces. Of several spaces,
# the last is left for the word after them.
WORD = re.compile(r"0|'(?:[stmd]|re|ve|ll)| ?[a-zA-Z]+| ?[.']+|\s+(?![^\s0])|\s+")


def split_words(text: str) -> list[str]:
    """SmolLM2's words: "It's 42 now." gives It, 's, " ", 4, 2, " now" and ".".

    Python's `re` has no class for the letters of all scripts, so the pattern is matched
    against a copy of the text that has only the kind of each character.
    """
    text = text.encode("utf-8", "replace").decode()  # half a character becomes "?"
    kinds = "".join(map(kind_of, text))
    return [text[word.start() : word.end()] for word in WORD.finditer(kinds)]


def kind_of(character: str) -> str:
    category = unicodedata.category(character)[0]
    if character in " '" or (category == "L" and character.isascii()):
        return character
    if category == "Z" or character in "\t\n\v\f\r\x85":
        return "\n"
    return {"L": "a", "N": "0"}.get(category, ".")
