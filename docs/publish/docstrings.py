"""A module's public names as Markdown, from their signatures and docstrings."""

import importlib
import inspect
import re
import textwrap

from names import definition

PUBLIC = "nn nn.init optim optim.lr_scheduler models train train.exercises"
MODULES = ["tinyattn", *(f"tinyattn.{name}" for name in PUBLIC.split())]


def described(module_name, address_of):
    """`address_of` gives the address of a `Place` in the source."""
    module = importlib.import_module(module_name)
    public = {name: getattr(module, name) for name in module.__all__}
    text = ""
    for name, thing in public.items():
        text += f"## `{name}`\n\n"
        if not callable(thing):
            text += "A module.\n\n" if inspect.ismodule(thing) else f"`{thing}`\n\n"
        elif not thing.__module__.startswith("tinyattn"):
            text += f"This is NumPy's `{thing.__name__}`.\n\n"
        else:
            text += entry(name, thing)
            if place := definition(f"{module_name}:{name}"):
                link = f'<a href="{address_of(place)}">{place.code.name}</a>'
                text += f"It is in {link}.\n\n"
            if inspect.isclass(thing):
                text += members(thing, public.keys() | {"Module"})
    return text


def members(kind, listed):
    """What it inherits from one of the `listed` classes is described only there."""
    base = next((c for c in kind.__mro__[1:] if c.__name__ in listed), object)
    own = {
        name: member
        for name, member in inspect.getmembers(kind)
        if name[0] != "_" and member is not getattr(base, name, None)
    }
    text = (
        "" if base is object else f"It also has the methods of `{base.__name__}`.\n\n"
    )
    if names := [f"`{name}`" for name, x in own.items() if isinstance(x, property)]:
        text += f"Its properties: {', '.join(names)}.\n\n"
    for name, member in own.items():
        if inspect.isfunction(member):
            text += entry(f"{kind.__name__}.{name}", member)
    return text


def entry(name, thing):
    text = fenced(textwrap.fill(name + signature(thing), 80, subsequent_indent="    "))
    if thing.__doc__:
        text += fenced(inspect.cleandoc(thing.__doc__), "text")
    return text + "\n"


def signature(thing):
    try:
        found = inspect.signature(thing).parameters.values()
    except ValueError:  # an exception has none
        return ""
    bare = [p.replace(annotation=p.empty) for p in found if p.name != "self"]
    return re.sub(r"<function ([\w.]+) at \w+>", r"\1", str(inspect.Signature(bare)))


def fenced(code, language="python"):
    return f"````{language}\n{code.rstrip()}\n````\n"
