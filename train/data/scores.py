"""BLEU and chrF, by sacrebleu so that they compare with published figures."""

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sacrebleu.metrics.bleu import BLEU

NAMES = {"bleu": "BLEU", "chrf": "chrF", "exact_match": "exact match"}
SHORT = (
    "Most references have fewer than four words, so they have no 4-grams and BLEU "
    "means little. Read chrF and exact match."
)

# sacrebleu's tokeniser for each script that its default, 13a, does not suit.
# Japanese goes before Chinese, whose characters it shares.
SCRIPTS = {
    "char": r"[\u3040-\u30ff\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]",  # kana, Thai...
    "zh": r"[\u3400-\u9fff]",
    "intl": r"[\u0600-\u06ff\u0900-\u0dff]",  # Arabic and Indic, with their punctuation
}


def score(outputs: list[str], references: list[str], tokenized: bool) -> dict[str, Any]:
    """BLEU, chrF and exact match, from 0 to 100; the signature says which BLEU."""
    from sacrebleu.metrics.chrf import CHRF

    metric = bleu_metric(outputs, references, tokenized)
    return {
        "bleu": metric.corpus_score(outputs, [references]).score,
        "chrf": CHRF().corpus_score(outputs, [references]).score,
        "exact_match": exact_match(outputs, references),
        "signature": str(metric.get_signature()),
    }


def bleu(outputs: list[str], references: list[str], tokenized: bool) -> float:
    metric = bleu_metric(outputs, references, tokenized)
    return float(metric.corpus_score(outputs, [references]).score)


def exact_match(outputs: list[str], references: list[str]) -> float:
    """The percentage of outputs that equal their reference."""
    same = sum(a == b for a, b in zip(outputs, references, strict=True))
    return 100 * same / len(references)


def main_measure(references: list[str]) -> str:
    """BLEU counts runs of up to four words, so it means nothing for shorter outputs."""
    unspaced = fitting_tokenizer(references) in ("char", "zh")
    short = sum(len(text if unspaced else text.split()) < 4 for text in references)
    return "exact_match" if short > len(references) / 2 else "bleu"


def bleu_metric(outputs: list[str], references: list[str], tokenized: bool) -> "BLEU":
    from sacrebleu.metrics.bleu import BLEU

    if not references or len(outputs) != len(references):
        raise ValueError(
            f"cannot score {len(outputs)} outputs against {len(references)} "
            "references; each output needs one"
        )
    tokenize = "none" if tokenized else fitting_tokenizer(references)
    return BLEU(tokenize=tokenize, force=True)  # force: no warning about " ."


def fitting_tokenizer(references: list[str]) -> str:
    for name, script in SCRIPTS.items():
        if sum(bool(re.search(script, r)) for r in references) > len(references) / 2:
            return name
    return "13a"
