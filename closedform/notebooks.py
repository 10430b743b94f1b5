"""Constants for the HTML representation of results in notebooks."""

NO_MATHJAX_CLASSES = "tex2jax_ignore mathjax_ignore"
"""HTML classes that prevent MathJax from rendering a name such as $x_1$."""
