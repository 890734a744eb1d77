"""The corpora that have a name. docs/data.md gives their credits and terms."""

from ..errors import InputError
from . import toy
from .download import fetch
from .formats import languages
from .formats.columns import Langs, Part, read_part
from .formats.files import File, find_files
from .formats.readers import aligned_table, both_languages

TEXTS = "sonnets", "shakespeare"  # for a language model
NAMES = "toy", "multi30k", "multi30k-tok", "tatoeba", *TEXTS

MULTI30K = (
    "https://raw.githubusercontent.com/multi30k/dataset/"
    "a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/"
)
MULTI30K_SPLITS = {"train": "train", "val": "val", "test": "test_2016_flickr"}
TATOEBA = "https://www.manythings.org/anki/"
SONNETS = (
    "https://raw.githubusercontent.com/y-a-v-a/nlp/"
    "5facbf9199bfd1cba77e366289abb6f56ff0c029/corpora/"
)
SHAKESPEARE = (
    "https://raw.githubusercontent.com/karpathy/char-rnn/"
    "6f9487a6fe5b420b7ca9afb0d7c078e37c1d1b4e/data/tinyshakespeare/"
)


def read_named(name: str, langs: Langs) -> dict[str, Part]:
    default = ("en", "de") if name.startswith("multi30k") else ("en", "fr")
    codes = [languages.labelled(lang) or lang for lang in langs or default]
    if name in TEXTS:
        raise InputError(f"{name} has no translations. Use it with --model lm.")
    if name == "toy":
        return toy_parts(codes)
    if name == "tatoeba":
        return {"all": tatoeba(codes)}
    return {split: multi30k(name, split, codes) for split in MULTI30K_SPLITS}


def toy_parts(langs: list[str]) -> dict[str, Part]:
    if sorted(langs) != ["en", "fr"]:
        raise InputError("toy has English and French: --langs en fr, or fr en.")
    parts, order = {}, (langs[0], langs[1])
    drawn = toy.sentences(toy.TRAIN_PAIRS, toy.HELD_OUT_PAIRS)
    for split, rows in zip(("train", "val", "test"), drawn, strict=True):
        pairs = [(en, fr) if langs[0] == "en" else (fr, en) for en, fr in rows]
        parts[split] = Part("toy", "synthetic", pairs, order, columns=langs)
    return parts


def multi30k(name: str, split: str, langs: list[str]) -> Part:
    if len(set(langs) & {"en", "de", "fr"}) < 2:
        raise InputError(f"{name} has en, de and fr. Give two of them to --langs.")
    pattern = "raw/{}.{}.gz" if name == "multi30k" else "tok/{}.lc.norm.tok.{}"
    paths = [pattern.format(MULTI30K_SPLITS[split], lang) for lang in langs]
    files = [find_files(fetch("multi30k", MULTI30K, path))[0] for path in paths]
    return read_part(aligned_table(files, langs), langs)


def tatoeba(langs: list[str]) -> Part:
    other = langs[langs[0] == "en"]
    code = languages.NAMES[other][1] if other in languages.NAMES else other
    if langs.count("en") != 1 or not (len(code) == 3 and code.isalpha()):
        raise InputError(
            "tatoeba pairs English with one other language, as in --langs en fr. For a "
            f"rarer one, give the three letters that {TATOEBA} has for it."
        )
    files = find_files(fetch("tatoeba", TATOEBA, f"{code}-eng.zip"))
    table = both_languages(files[0])
    table.labels = ["en", other, ""]  # English comes first, whatever the file's name
    return read_part(table, langs)


def text_files(name: str) -> list[File]:
    if name == "shakespeare":
        return find_files(fetch(name, SHAKESPEARE, "input.txt"))
    return find_files(fetch("sonnets", SONNETS, "sonnets-shakespeare.txt"))
