"""The solutions of the exercises, and grading an answer in this process."""

import ast
import runpy
from functools import cache

from tinyattn.train.exercises import grader
from tinyattn.train.exercises.catalog import exercises
from tinyattn.train.exercises.code import Code
from tinyattn.train.track.stages import IMPORTS, STAGES

from . import ROOT

EXERCISES = exercises()
SOLUTIONS = ROOT / "tests/train/exercises/solutions"


@cache
def answers(name):
    return runpy.run_path(str(SOLUTIONS / f"{name}.py"))


def solution(name):
    """An exercise's, up to the end of its last function; or a stage's reference."""
    if name in STAGES:
        return STAGES[name].reference
    code = (SOLUTIONS / f"{name}.py").read_text("utf-8")
    end = max(n.end_lineno for n in ast.parse(code).body if hasattr(n, "name"))
    return "\n".join(code.split("\n")[:end]) + "\n"


def marks_for(name, text, seed=0):
    """One by one, so that a test can stop early. A stage gets our earlier stages."""
    if name not in STAGES:
        return grader.grade(EXERCISES[name].checks, Code({"": text}), seed)
    stage = STAGES[name]
    files = {other: STAGES[other].reference for other in stage.earlier}
    code = Code(files | {name: text}, name, stage.earlier, IMPORTS)
    return grader.grade(stage.checks, code, seed)
