"""Sphinx's settings. Build the site with: sphinx-build -W docs build/site"""

import rpensemble

project = "rpensemble"
author = "The rpensemble developers"
release = rpensemble.__version__
root_doc = "contents"
extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_member_order = "groupwise"
numpydoc_show_class_members = False
autodoc_mock_imports = ["distributed"]
html_theme = "furo"
html_title = f"rpensemble {release}"
html_show_copyright = False
