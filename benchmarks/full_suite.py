"""The full suite on this environment, and a standalone reproduction of the bug that it finds."""

import subprocess
import sys

from validation import run_suite
from validation.report import suites
from validation.report.document import render_markdown

REPRODUCTION_SCRIPT = """import numpy as np, pymc as pm
x = pm.Categorical.dist([0.1, 0.45, 0.3, 0.15], size=200_000)
for mode in (None, "JAX"):
    print(mode, (np.bincount(pm.draw(x, random_seed=0, mode=mode)) / 200_000).round(3))
"""


def build_report():
    """Return the Markdown of reports/full-suite.md."""
    suite = run_suite(seed=0, full=True)
    sections = [section._replace(collapsed_tables=()) for section in suites.build_sections(suite)]
    script_output = subprocess.check_output(
        [sys.executable, "-W", "ignore", "-c", REPRODUCTION_SCRIPT], text=True
    )
    return f"""
{render_markdown(f"The full suite on {suite.title}", suites.build_conclusion(suite), sections)}
## Categorical draws under JAX

PyTensor 3.4.1 hands JAX logit(p) where it expects log(p), so categories are drawn in proportion to their odds. This
shows it without conjucheck:

```
{REPRODUCTION_SCRIPT}```

```
{script_output}```
"""
