"""Graded exercises, and the names that one is written with (see docs/teaching.md).

An exercise is a folder with a task.py for the learner and a check.py of properties;
ours are in course/. To follow a grading, read properties.py, submission.py, grader.py.
For a class, read unpacking.py, handins.py, answers.py, process.py, classroom.py.
"""

from .properties import expect, expect_gradients, marks
from .translator import small_translator, train_briefly, train_steps

__all__ = [
    "expect",
    "expect_gradients",
    "marks",
    "small_translator",
    "train_briefly",
    "train_steps",
]
