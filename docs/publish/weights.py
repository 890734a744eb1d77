"""What the site knows about the two published models. It holds none of their files."""

import json

from tinyattn.train.track.published import SMOLLM2, T5_SMALL, TOKENIZER
from tinyattn.train.track.running import LANGUAGES

MODELS = {"smollm2": SMOLLM2, "t5": T5_SMALL}
USED = {  # the stages whose functions compute an answer
    "smollm2": "tensor layers recurrent bahdanau heads bpe gpt llama chat",
    "t5": "tensor layers bahdanau heads t5 unigram",
}
DEMOS = {  # for a stage, the model of its demo, and the file if it needs only one
    "t5": ("t5", ""),
    "unigram": ("t5", TOKENIZER),
    "bpe": ("smollm2", TOKENIZER),
    "llama": ("smollm2", ""),
    "chat": ("smollm2", ""),
}


def models_json(models=MODELS, **where):
    """The text of models.json, which weights.js reads."""
    listed = {
        name: {
            "repository": model.repository,
            "title": model.folder.name,
            "files": [
                x._asdict() | {"url": model.url(x, **where)} for x in model.files
            ],
            "stages": USED[name].split(),
            "languages": LANGUAGES if name == "t5" else [],
        }
        for name, model in models.items()
    }
    return json.dumps(listed)


def demo_files(stage):
    """The end of a stage's page, if its demo needs a model's files."""
    if stage not in DEMOS:
        return ""
    model, only = DEMOS[stage]
    return (
        f'\n<div data-demo-of="{model}" data-only="{only}"></div>\n\n'
        "To try your own sentences and questions, go to [](/book/talk.md).\n"
    )
