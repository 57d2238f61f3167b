"""Sphinx's settings for the manual. `.ci/docs` builds it, and fails on any warning.

The sources are read from the top of the repository, so that a link means what it does on GitHub.
"""

import re
import shutil
import sys
from inspect import isroutine
from pathlib import Path

from sphinx.ext.autodoc.mock import mock
from sphinx.util import logging

sys.path.insert(0, str(Path(__file__).parents[2] / "python"))

import ecoc

# The pages under docs/, in the sidebar's order. A page that isn't here fails the build.
NAVIGATION = {
    "Start": "tutorial concepts choosing confidence",
    "Tables": "tables files",
    "Text": "text-tutorial text",
    "Devices and deployment": "kernels embedding exporting onnx",
    "Large data": "large-data many-classes incremental",
    "Porting": "importing porting",
    "Reference": (
        "api site/reference/ecoc site/reference/modules site/reference/shogun estimator encoders "
        "decoders training plots command-line model-format"
    ),
    "The project": "benchmarks building architecture",
}

project, release = "ecoc", ecoc.__version__
root_doc = "README"
include_patterns = ["README.md", "docs/**"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

myst_heading_anchors = 6
smartquotes_action = "D"  # dashes only: a quote in a docstring is usually Python's
highlight_language = "none"

default_role = "literal"  # docstrings put code between single backticks
autodoc_mock_imports = ["ecoc._core", "matplotlib"]
autodoc_default_options = {"members": True, "undoc-members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_inherit_docstrings = False
napoleon_google_docstring = False
napoleon_use_param = False
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"ecoc {release}"
html_static_path = ["style.css"]
html_css_files = ["style.css"]
html_copy_source = False
html_show_copyright = False


def add_navigation(app, page, source):
    """Kept out of README.md, where GitHub would show it as code."""
    if page == root_doc:
        for caption, pages in NAVIGATION.items():
            entries = "".join(f"docs/{name}\n" for name in pages.split())
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}```\n"


def add_front_page(app, error):
    if error is None:
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def is_left_out(app, what, name, member, skip, options):
    """True for a member that gets no entry of its own, or None to let autodoc decide."""
    module, owner = app.env.current_document.autodoc_module, app.env.current_document.autodoc_class
    if what == "module" and isinstance(member, int):  # can't have a docstring; shogun.rst has them
        return True
    if what == "module" or skip:
        return None
    if module == "ecoc.shogun":  # docs/porting.md describes the methods
        return True
    if re.fullmatch(r"set_\w+_request", name):  # scikit-learn adds these to every estimator
        return True
    if isroutine(member) or (isinstance(member, property) and member.__doc__):
        return None
    docstring = getattr(sys.modules[module], owner).__doc__ or ""
    is_listed_there = re.search(rf"^ *(\w+, )*{name}(, \w+)*( : |$)", docstring, re.MULTILINE)
    return True if is_listed_there else None


def require_docstring(app, what, name, member, options, lines):
    if not lines:
        logging.getLogger(__name__).warning("%s is public, but has no docstring", name)


def drop_package_docstring(app, what, name, member, options, lines):
    """These two pages have an introduction of their own."""
    if name in ("ecoc", "ecoc.shogun"):
        lines.clear()


def setup(app):
    # The package imports its names on first use, and autodoc would pass over any that failed.
    with mock(autodoc_mock_imports):
        for name in ecoc.__all__:
            getattr(ecoc, name)
    app.connect("autodoc-skip-member", is_left_out)
    app.connect("autodoc-process-docstring", require_docstring)
    app.connect("autodoc-process-docstring", drop_package_docstring)
    app.connect("source-read", add_navigation)
    app.connect("build-finished", add_front_page)
