import random

import pytest

from tinyattn.models.classic.ngram import EDGE, NGram
from tinyattn.models.classic.stack_decoder import Option, decode

DISTORTION = 0.2


def problem(seed, length=5):
    """Random options for every span of up to two words, and a random trigram model."""
    rng = random.Random(seed)
    lm = NGram(3).fit([rng.choices("abcde", k=4) for _ in range(8)])
    spans = [(j, j + n) for n in (1, 1, 2) for j in range(length - n + 1)]
    targets = [tuple(rng.choices("abcdez", k=rng.randint(0, 2))) for _ in spans]
    return [
        Option(*span, target, 2 * len(target) - rng.random())
        for span, target in zip(spans, targets, strict=True)
    ], lm


def every_path(options, todo, max_jump):
    if not todo:
        yield []
    for option in options:
        span = set(range(option.start, option.end))
        if span <= todo and option.start <= min(todo) + max_jump:
            for rest in every_path(options, todo - span, max_jump):
                yield [option, *rest]


def full_score(path, options, lm):
    total, end, history = 0.0, 0, (EDGE,)
    for step in path:
        total += max(option.score for option in options if option[:3] == step[:3])
        total -= DISTORTION * abs(step.start - end)
        end = step.end
        for word in step.target:
            total += lm.log_prob(history, word)
            history += (word,)
    return total + lm.log_prob(history, EDGE)


@pytest.mark.parametrize("max_jump", [0, 1, 5])
@pytest.mark.parametrize("seed", range(6))
def test_wide_stacks_find_what_exhaustive_search_finds(seed, max_jump):
    options, lm = problem(seed)
    paths = every_path(options, set(range(5)), max_jump)
    best = max(full_score(path, options, lm) for path in paths)
    found = decode(options, lm, DISTORTION, max_jump, beam=10_000)
    assert full_score(found, options, lm) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(6))
def test_the_narrowest_stacks_still_cover_every_word_once(seed):
    options, lm = problem(seed, length=30)
    path = decode(options, lm, 0.0, max_jump=3, beam=1)
    assert sorted(j for o in path for j in range(o.start, o.end)) == list(range(30))


def test_the_language_model_reorders_words_unless_jumps_cost_too_much():
    lm = NGram(2).fit([["chat", "noir"]] * 5)
    options = [Option(0, 1, ("noir",), 0.0), Option(1, 2, ("chat",), 0.0)]
    assert [o.start for o in decode(options, lm, 0.1, 2, 5)] == [1, 0]
    assert [o.start for o in decode(options, lm, 9.0, 2, 5)] == [0, 1]


def test_a_hard_word_is_not_put_off():
    lm = NGram(1).fit([["a", "b"]])
    options = [Option(0, 1, ("a",), -50.0), Option(1, 2, ("b",), 0.0)]
    assert [o.start for o in decode(options, lm, 0.1, 2, beam=1)] == [0, 1]
