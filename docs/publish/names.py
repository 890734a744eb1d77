"""Where the names in a page's code and text are defined.

An imported name is looked up in the real module. So `ta.tanh` leads to the line that
defines `tanh`, through however many imports it came.
"""

import ast
import functools
import inspect
import pkgutil
import re
import sys
from contextlib import suppress
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

from chapters import ROOT

DEFINITION = ast.FunctionDef | ast.ClassDef
SCOPE = ast.FunctionDef | ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp
SCOPE |= ast.GeneratorExp


class Place(NamedTuple):
    """`code` is a source file, or the number of a block in the same page."""

    code: Path | int
    line: int


def bindings(tree, code, package=None):
    """For each name of the top level: its `Place`, or the full name that it imports.

    A variable has no one definition, so it gets None.
    """
    found = dict.fromkeys(assigned(tree))
    for node in tree.body:
        if isinstance(node, DEFINITION):
            found[node.name] = Place(code, node.lineno)
        elif isinstance(node, ast.Import):
            for alias in node.names:
                first = alias.name.partition(".")[0]
                module = alias.name if alias.asname else first
                found[alias.asname or first] = f"{module}:"
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), package)
            found |= {x.asname or x.name: f"{module}:{x.name}" for x in node.names}
    return found


def assigned(scope):
    """The arguments and variables of a scope, without those of the scopes inside it."""
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, DEFINITION):
            yield node.name
        elif not isinstance(node, SCOPE):
            yield from assigned(node)


@functools.cache
def module_bindings(file):
    parts = file.relative_to(ROOT).parent.parts
    package = ".".join(parts if parts[:1] == ("tinyattn",) else ["tinyattn", *parts])
    tree = ast.parse(file.read_text("utf-8"))
    found = bindings(tree, file, package)
    for node in reversed(tree.body):  # a constant is defined where it is first set
        if isinstance(node, ast.Assign | ast.AnnAssign):
            found |= dict.fromkeys(assigned(node), Place(file, node.lineno))
    return found


@functools.cache
def definition(full_name):
    """The `Place` of something of ours, such as "tinyattn:nn.Linear", or None."""
    if not re.match(r"tinyattn[.:]", full_name):
        return None
    dotted = full_name.replace(":", ".").rstrip(".")
    thing = None
    for name in (dotted, full_name):  # the first imports it, if it is a module
        with suppress(ImportError, AttributeError, ValueError):
            thing = inspect.unwrap(pkgutil.resolve_name(name))
    if inspect.ismodule(thing):
        return within_project(thing, 1)
    if inspect.isfunction(thing) or inspect.isclass(thing):
        with suppress(OSError, TypeError):  # it has no source
            lines, first = inspect.getsourcelines(thing)
            heads = [x.lstrip().startswith(("def ", "class ")) for x in lines]
            return within_project(thing, first + heads.index(any(heads)))
    module, _, name = dotted.rpartition(".")
    if module in sys.modules and (place := definition(f"{module}:")):
        bound = module_bindings(place.code).get(name)
        return place_of(bound) if bound != full_name else None
    return None


def within_project(thing, line):
    file = Path(inspect.getfile(thing)).resolve()
    is_ours = file.is_relative_to(ROOT) and ".venv" not in file.parts
    return Place(file, line) if is_ours and file.suffix == ".py" else None


def place_of(bound, attributes=()):
    """`bound` is a value of `bindings`."""
    if isinstance(bound, str):
        return definition(".".join([bound, *attributes]).replace(":.", ":"))
    return None if attributes else bound


def resolve(node, known):
    """The `Place` of an expression such as `train` or `nn.Linear`, or None."""
    attributes = []
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    return (
        place_of(known.get(node.id), attributes) if isinstance(node, ast.Name) else None
    )


def uses(node, known):
    """The line, the last byte's column, and the definition of each name used."""
    if isinstance(node, SCOPE):
        known = known | dict.fromkeys(assigned(node))
    is_name = isinstance(node, ast.Name | ast.Attribute)
    if is_name and isinstance(node.ctx, ast.Load) and (place := resolve(node, known)):
        yield node.end_lineno, node.end_col_offset, place
    is_import = isinstance(node, ast.alias)
    if is_import and (place := place_of(known.get(node.asname or node.name))):
        yield node.end_lineno, node.end_col_offset, place
    for child in ast.iter_child_nodes(node):
        yield from uses(child, known)
