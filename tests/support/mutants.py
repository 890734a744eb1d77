"""Wrong answers made by machine: one small change to a solution at a time."""

import _thread
import ast
import copy
import signal
import threading
from typing import NamedTuple
from unittest import mock

from tinyattn.train.exercises import grader
from tinyattn.train.track.stages import STAGES

from . import ROOT
from .answers import EXERCISES, marks_for, solution

HARMLESS = ROOT / "tests/train/exercises/harmless_mutants.tsv"
OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult],
    ast.FloorDiv: [ast.Mult],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.NotIn: [ast.In],
}
NAMES = {"sum": "mean", "mean": "sum", "max": "min", "min": "max", "any": "all"}
NAMES |= {"all": "any", "maximum": "minimum", "minimum": "maximum", "sin": "cos"}
NAMES |= {"cos": "sin", "zeros": "ones", "ones": "zeros", "floor": "ceil"}
NAMES |= {"sigmoid": "tanh", "zeros_like": "ones_like"}


class Mutant(NamedTuple):
    name: str  # of the exercise or the stage
    change: str
    text: str


def changed(node, **fields):
    new = copy.copy(node)
    vars(new).update(fields)
    return new


def replacements(node):
    """Operators, constants and axes; and a dropped line, operand, call or argument."""
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        yield from (changed(node, op=op()) for op in OPERATORS.get(type(node.op), []))
    if isinstance(node, ast.BinOp):
        yield from (node.left, node.right)
    if isinstance(node, ast.AugAssign):
        yield ast.Assign([node.target], node.value, lineno=0)
    if isinstance(node, ast.Compare):
        for op in OPERATORS.get(type(node.ops[0]), []):
            yield changed(node, ops=[op(), *node.ops[1:]])
    if isinstance(node, ast.UnaryOp):
        yield node.operand
    if isinstance(node, ast.Constant) and type(x := node.value) in (bool, int, float):
        others = {bool: [not x], int: [x + 1, x - 1], float: [2 * x or 1.0]}[type(x)]
        yield from map(ast.Constant, others)
    if isinstance(node, ast.Attribute):
        if node.attr in NAMES:
            yield changed(node, attr=NAMES[node.attr])
        if node.attr in ("T", "mT"):
            yield node.value
    if isinstance(node, ast.Call):
        for dropped in node.keywords:
            if dropped.arg != "strict":
                yield changed(
                    node, keywords=[k for k in node.keywords if k is not dropped]
                )
        if len(node.args) == 1:
            yield node.args[0]
        if isinstance(node.func, ast.Attribute) and not node.args:
            yield node.func.value
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.If):
        yield ast.Pass()


def ignoring(function, argument):
    """The function, but that argument keeps the value that it was first given."""
    line = (
        f"{argument} = globals().setdefault({f'first {function.lineno}'!r}, {argument})"
    )
    return changed(function, body=[*ast.parse(line).body, *function.body])


def mutants(name):
    """Of a stage, only the functions that the learner writes are changed."""
    tree, found = ast.parse(solution(name)), {}
    top = tree.body + [
        x for c in tree.body if isinstance(c, ast.ClassDef) for x in c.body
    ]
    for function in top:
        if not isinstance(function, ast.FunctionDef):
            continue
        if name in STAGES and (
            function.name == "demo" or not ast.get_docstring(function)
        ):
            continue
        for argument in function.args.args:
            if argument.arg != "self":
                text = swapped(tree, function, ignoring(function, argument.arg))
                found[text] = f"{function.name}: ignores {argument.arg}"
        for statement, node in inside(
            function.body[bool(ast.get_docstring(function)) :]
        ):
            for new in replacements(node):
                before = first_line(ast.unparse(statement))
                after = first_line(swapped(statement, node, new))
                found[swapped(tree, node, new)] = f"{before}  ->  {after}"
    found.pop(ast.unparse(tree), None)
    return [Mutant(name, change, text) for text, change in found.items()]


def inside(nodes, statement=None):
    """Every node with the statement that holds it, but no annotation."""
    for node in nodes:
        owner = node if isinstance(node, ast.stmt) else statement
        yield owner, node
        notes = getattr(node, "annotation", None), getattr(node, "returns", None)
        children = [x for x in ast.iter_child_nodes(node) if x not in notes]
        yield from inside(children, owner)


def first_line(code):
    return code.partition("\n")[0]


def swapped(tree, old, new):
    """The text of the tree, with one node in the place of another."""
    kind, fields = old.__class__, dict(vars(old))
    replacement = new.__class__, dict(vars(new))
    try:
        old.__class__, old.__dict__ = replacement
        return ast.unparse(tree)
    finally:
        old.__class__, old.__dict__ = kind, fields


def is_caught(mutant, seconds=5):
    """An endless loop is interrupted, which loses marks too. Training is not needed."""
    checks = (EXERCISES | STAGES)[mutant.name].checks
    marks = marks_for(mutant.name, mutant.text)
    alarm = threading.Timer(seconds, _thread.interrupt_main)
    # A job in the background starts with this signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    alarm.start()
    try:
        with mock.patch.object(grader.Trials, "shrink", lambda self, failed, _: failed):
            return any(not next(marks).marks for p in checks.properties if not p.last)
    finally:
        alarm.cancel()
        signal.signal(signal.SIGINT, before)


def harmless():
    """For each (name, change) that no check can catch, the reason why."""
    rows = [line.split("\t") for line in HARMLESS.read_text("utf-8").splitlines()[1:]]
    return {(name, change): reason for name, change, reason in rows}
