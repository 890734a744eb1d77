"""A seeded sample of benchmarks/mutants.py."""

import random

import pytest

from support.answers import EXERCISES, STAGES, solution
from support.mutants import Mutant, harmless, is_caught, mutants

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", [*EXERCISES, *STAGES])
def test_a_solution_with_one_small_change_loses_marks(name):
    found = mutants(name)
    explained = {change for owner, change in harmless() if owner == name}
    assert explained <= {mutant.change for mutant in found}
    harmful = [mutant for mutant in found if mutant.change not in explained]
    for mutant in random.Random(0).sample(harmful, 2):
        assert is_caught(mutant, seconds=3), mutant.change


def test_an_unchanged_solution_is_not_caught():
    assert not is_caught(Mutant("adam", "nothing", solution("adam")))
