"""The rule-based system, which was written for one pair of languages."""

from tinyattn.models.classic.rules import Rules

from ..data import Corpus, Data, Langs, Pair
from ..data.formats.languages import labelled
from ..errors import InputError
from .classic import ClassicRun


class RulesRun(ClassicRun):
    models = {"rules": Rules}
    takes_beam = False

    @classmethod
    def read_corpus(cls, data: Data, langs: Langs, encoding: str | None) -> Corpus:
        corpus = super().read_corpus(data, langs, encoding)
        require_english_to_french(*corpus.langs)
        return corpus

    def read_pairs(
        self, sources: Data, split: str, langs: Langs, encoding: str | None
    ) -> list[Pair]:
        if langs:
            require_english_to_french(*langs)
        return super().read_pairs(sources, split, langs, encoding)


def require_english_to_french(source: str, target: str) -> None:
    if (labelled(source), labelled(target)) != ("en", "fr"):
        raise InputError(
            f"rules was written for English to French, and this is {source} to "
            f"{target}. Give --langs en fr, or train word-smt, which learns any pair."
        )
