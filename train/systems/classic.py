"""What rules and the statistical systems share: they take and give lists of words."""

import math
import time
from pathlib import Path

from ..data import Corpus, join_words, normalize, split_words
from ..data.memory import Memory
from ..errors import InputError
from ..store import storage
from ..store.plan import Plan
from ..trainer.job import Job
from ..trainer.settings import Build, construct
from .run import Run


class ClassicRun(Run):
    @classmethod
    def check(cls, job: Job) -> None:
        useless = [f"--{name.replace('_', '-')}" for name in job.asked]
        useless += [f"--device {job.device}"] * (job.device != "cpu")
        useless += ["mpiexec"] * (job.cluster.size > 1)
        useless += [
            f"{f}=" for f in ("optimizer", "schedule", "callback") if getattr(job, f)
        ]
        if useless:
            raise InputError(
                f"{job.plan.model} has no tensors and takes no gradient steps, so it "
                f"has no use for {' or '.join(useless)}. Leave that out."
            )
        construct(job.build, **job.plan.settings)

    @classmethod
    def train(cls, job: Job, corpus: Corpus) -> Run:
        """Training is one piece of work: a resumed run has all of it or none."""
        if (job.folder / storage.MODEL).exists():
            arrays, record = storage.read(job.folder / storage.MODEL)
            run = cls.restore(job.build, job.plan, job.folder, arrays, "cpu")
            run.summary, run.memory = record.get("summary", {}), Memory.of(corpus)
            return run
        job.plan.write(job.folder)
        started = time.monotonic()
        run = cls(job.build(**job.plan.settings), job.plan, job.folder)
        run.memory = Memory.of(corpus)
        words = run.learn(corpus)
        run.summary = {
            "parameters": run.count_parameters(),
            "steps": 0,
            "target_tokens": words,
            "train_seconds": time.monotonic() - started,
        }
        run.save(summary=run.summary)
        return run

    @classmethod
    def restore(
        cls, build: Build, plan: Plan, path: Path, saved: storage.Arrays, device: str
    ) -> "ClassicRun":
        if device != "cpu":
            raise InputError(
                f"{plan.model} has no tensors, so it runs on the CPU only."
            )
        model = build(**plan.settings)
        model.load_state_dict(storage.section("weights", saved))
        return cls(model, plan, path)

    def words(self, text: str) -> list[str]:
        return split_words(normalize(text), self.plan.tokenized)

    def text(self, words: list[str]) -> str:
        return join_words(words, self.plan.tokenized)

    def length(self, text: str) -> int:
        return len(self.words(text))

    def unknown_words(self, text: str) -> list[str]:
        return [word for word in self.words(text) if not self.model.knows(word)]

    def arrays(self) -> storage.Arrays:
        return storage.prefixed("weights", self.model.state_dict())

    def search(
        self, texts: list[str], beam: int | None, length_penalty: float | None
    ) -> list[list[tuple[str, float]]]:
        """One translation each, with no score that would compare across systems."""
        if length_penalty is not None:
            raise InputError(f"{self.plan.model} takes no length penalty.")
        found = [self.model.translate(self.words(t), **self.stack(beam)) for t in texts]
        return [[(self.text(words), math.nan)] for words in found]

    def explain(self, sentence: str, beam: int | None = None) -> list[str]:
        """The rules that fired, or the words or phrases that were used."""
        parts, stack = self.parts(normalize(sentence)), self.stack(beam)
        return [x for p in parts for x in self.model.explain(self.words(p), **stack)]

    def stack(self, beam: int | None) -> dict[str, int]:
        if beam and not self.takes_beam:
            raise InputError(f"{self.plan.model} does not search, so it takes no beam.")
        return {"beam": beam} if beam else {}

    def next_command(self, sentence: str) -> str:
        return f"{super().next_command(sentence)} --explain"

    def learn(self, corpus: Corpus) -> int:
        """Fit the model, if it has anything to learn. Returns the target words read."""
        return 0
