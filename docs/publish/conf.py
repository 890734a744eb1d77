"""Sphinx's settings."""

project = html_title = "tinyattn"
extensions = ["myst_parser"]
myst_enable_extensions = ["dollarmath", "html_image"]
myst_heading_anchors = 3
myst_update_mathjax = False
highlight_language = "text"
smartquotes = False

html_theme = "furo"
pygments_style = "a11y-high-contrast-light"
pygments_dark_style = "a11y-high-contrast-dark"
exclude_patterns = ["__pycache__", "**/__pycache__", "**.pyc"]
html_favicon = "static/icon.svg"
html_show_copyright = False
html_use_index = False
html_copy_source = False

# Sphinx marks the maths for MathJax. book.js gives it to KaTeX instead.
mathjax_path = "katex/katex.min.js"
mathjax_options = {"defer": "defer"}
html_css_files = ["katex/katex.min.css", "book.css", "blocks.css"]
html_css_files += ["talk.css"]
html_js_files = ["served.js", ("book.js", {"type": "module"})]
html_js_files += [("found.js", {"type": "module"})]
html_css_files += ["drag/drag.css"]
html_js_files += [("drag/live.js", {"type": "module"})]
