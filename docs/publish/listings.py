"""A page's code and text, with each name as a link to its definition."""

import ast
import html
import posixpath
import re

from pygments.lexers import PythonLexer
from pygments.token import STANDARD_TYPES

from chapters import QUOTED, ROOT, runs_in_page
from markup import page_of, read
from names import Place, bindings, module_bindings, resolve, uses

# The text uses these without importing them.
USUAL = {"ta": "tinyattn:"} | {
    name: f"tinyattn:{name}" for name in ("nn", "optim", "models")
}
PIECE = re.compile(
    r"^```(?P<language>\w*)\n(?P<code>(?s:.*?))^```\n"
    r"|^(?:#|    ).*|\[[^\[\]]*\]\(.*?\)|``.*?``"  # headings, listings and links stay
    r"|`(?P<inline>[^`]+)`",
    re.M,
)


class Listings:
    """For one page. `publish` is given each source file that a link leads to."""

    def __init__(self, page, publish):
        self.page, self.publish = page, publish

    def markdown(self, text):
        pieces = PIECE.finditer(text)
        blocks = [x for x in pieces if x["language"] == "python" and parsed(x["code"])]
        trees = [ast.parse(block["code"]) for block in blocks]
        bound = [bindings(tree, number) for number, tree in enumerate(trees, 1)]

        def known_at(position):
            """A name means its last definition above, or else its first one below."""
            above = sum(block.start() <= position for block in blocks)
            order = [USUAL, *reversed(bound[above:]), *bound[:above]]
            return {name: x for names in order for name, x in names.items()}

        def linked(piece):
            known, starts = known_at(piece.start()), [x.start() for x in blocks]
            if piece.start() in starts:
                code = piece["code"]
                quoted = QUOTED.match(code)
                if quoted and not runs_in_page(code):
                    known = module_bindings(ROOT / quoted[1])
                return self.listing(code, known, starts.index(piece.start()) + 1)
            if piece["inline"] and (place := mentioned(piece["inline"], known)):
                return f'<a class="name" href="{self.address(place)}">{piece[0]}</a>'
            return piece[0]

        return PIECE.sub(linked, text)

    def source(self, file):
        return self.listing(read(file), module_bindings(file), file)

    def listing(self, code, known, name):
        """The HTML that Sphinx would make, with links, and an id for each line."""
        links = {
            (line, end): place for line, end, place in uses(ast.parse(code), known)
        }
        lines, seen = [], set()
        for number, tokens in enumerate(tokens_by_line(code), 1):
            parts, end = [], 0
            if not isinstance(name, int):
                parts.append(f'<span class="linenos">{number:3}</span>')
            for kind, text in tokens:
                end += len(text.encode())
                part = html.escape(text, quote=False)
                if kind and text.strip():
                    part = f'<span class="{kind}">{part}</span>'
                if (place := links.get((number, end))) and (
                    href := self.address(place)
                ):
                    skipped = ' tabindex="-1"' * (place in seen)  # Tab stops at it once
                    part = f'<a class="name" href="{href}"{skipped}>{part}</a>'
                    seen.add(place)
                parts.append(part)
            id = anchor(Place(name, number))
            lines.append(f'<span class="line" id="{id}">{"".join(parts)}</span>\n')
        pre = f'<div class="highlight"><pre>{"".join(lines)}</pre></div>'
        holder = f'<div class="highlight-python notranslate">{pre}</div>'
        return f"``````{{raw}} html\n{holder}\n``````\n"

    def address(self, place):
        """None if the site has no page for it."""
        if isinstance(place.code, int):
            return f"#{anchor(place)}"
        if not self.publish(place.code):
            return None
        path = posixpath.relpath(
            page_of(place.code), posixpath.dirname(self.page) or "."
        )
        return f"{path}.html#{anchor(place)}"


def anchor(place):
    is_block = isinstance(place.code, int)
    return f"code-{place.code}-{place.line}" if is_block else f"L{place.line}"


def parsed(code, mode="exec"):
    try:
        return ast.parse(code, mode=mode)
    except SyntaxError:
        return None


def mentioned(text, known):
    """The `Place` of a name in the text, such as `scan` or `nn.Linear(2, 3)`."""
    node = getattr(parsed(text, "eval"), "body", None)
    return resolve(node.func if isinstance(node, ast.Call) else node, known)


def tokens_by_line(code):
    """For each line, its pieces of text, each with the CSS class that colours it."""
    lines = [[]]
    for _, kind, text in PythonLexer().get_tokens_unprocessed(code):
        for i, part in enumerate(text.split("\n")):
            lines += [[]] * (i > 0)
            if part:
                lines[-1].append((STANDARD_TYPES.get(kind), part))
    return lines if lines[-1] else lines[:-1]
