"""Settings are explained by --help, and one that cannot work is refused at once."""

import inspect
import re
from unittest import mock

import pytest

from support.runs import refusal, train
from tinyattn.models import Translator
from tinyattn.models.pretrained.published import Published
from tinyattn.train import cli
from tinyattn.train.systems.catalog import MODELS
from tinyattn.train.systems.system import System
from tinyattn.train.trainer.recipe import Recipe


@pytest.mark.parametrize("name", MODELS)
def test_help_lists_every_setting_with_its_default_and_meaning(capsys, name):
    with pytest.raises(SystemExit, match="0"):
        cli.main(["train", "--model", name, "--help"])
    shown, cls = capsys.readouterr().out, MODELS[name]
    from_nothing = issubclass(cls, Translator) and not issubclass(cls, Published)
    for owner in [cls, Recipe] if from_nothing else [cls]:
        for key, p in inspect.signature(owner).parameters.items():
            if p.kind is p.VAR_KEYWORD:
                continue
            if key == "block_size" and name != "lm":
                assert key not in shown
                continue
            default = re.escape(str(p.default).lower())
            line = rf"^  {key}={default} +\S+ \S+"
            assert key == "vocab_size" or re.search(line, shown, re.MULTILINE), key


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--model gpt", "Choose from rules, word-smt"),
        ("--set colour=red", "Choose from width, hidden"),
        ("--set width", "KEY=VALUE"),
        ("--set width=0", "whole number, 1 or more"),
        ("--set width=1.5", "whole number"),
        ("--set hidden=7", "even"),
        ("--set tied=maybe", "true or false"),
        ("--set dropout=1", "below 1"),
        ("--set lr=nan", "0 or more"),
        ("--set lr=-1", "0 or more"),
        ("--set label_smoothing=1", "below 1"),
        ("--set average=99", "validations"),
        ("--model cho --set weight_decay=200", "far below 1 / lr, which is 200"),
        ("--set optimizer=lion", "one of adam, muon, sgd, adadelta"),
        ("--model luong --set score=cosine", "one of dot, general, concat, location"),
        ("--model transformer --set width=12 heads=5", "from 1, 2, 3, 4, 6, 12"),
        ("--model phrase-smt --set max_phrase=99", "at most 10"),
        ("--model rules --set width=8", "It has none"),
        ("--steps 1 --epochs 1", "only one"),
        ("--steps 0", "above 0"),
        ("--minutes nan", "above 0"),
        ("--workers 0", "from 1 to 256"),
        ("--seed -1", "from 0 to"),
        ("--init absent", "no run at"),
    ],
)
def test_what_cannot_work_is_refused_before_the_data_is_read(capsys, flags, message):
    with mock.patch.object(System, "read_corpus", side_effect=AssertionError):
        assert message in refusal(capsys, "train", *flags.split())


def test_text_becomes_the_type_of_its_setting(tmp_path):
    typed = {"input-feeding": "OFF", "dropout": "0", "window": "2", "lora": "0"}
    run = train(tmp_path / "run", settings=typed, steps=1)
    found = run.plan.settings | vars(run.plan.recipe)
    values = [found[key.replace("-", "_")] for key in typed]
    assert repr(values) == "[False, 0.0, 2, 0]" and not run.model.input_feeding


@pytest.mark.parametrize("steps", [200, 5000])
def test_a_warmup_below_one_is_that_share_of_any_budget(steps):
    by_share, by_count = Recipe(warmup=0.1), Recipe(warmup=steps // 10)
    for step in range(2, steps, 7):
        progress = (step - 1) / steps
        assert by_share.share(step, progress) == by_count.share(step, progress)
    assert by_share.share(steps // 20, 0.05 - 1 / steps) == 0.5
