"""Write api.md from the docstrings: `python docs/make_api.py`. A test fails when the two differ."""

import ast
import inspect
from annotationlib import Format
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

MODULES_BY_SECTION = {
    "Exact posteriors": ["closedform"],
    "Checks": ["validation"],
    "pytest": ["validation.testing"],
    "Figures": [
        "validation.report.figures",
        "validation.report.overview",
        "validation.lesson.figures",
    ],
    "The lesson's notebook": ["validation.lesson.toolkit"],
}
FURTHER_NAMES = {
    "closedform": ["closedform.marginals.IndependentMarginals", "closedform.quantities.Quantity"],
    "validation": [f"validation.suite.{name}" for name in ("Suite", "Outcome", "Upgrade")],
}
"""The public names that a module's `__all__` does not hold."""
INTERNAL_MEMBERS = {
    "Case": {
        *("from_fit", "reference", "simulator", "target", "model_spec"),
        *("replace_observations", "duplicate_rows"),
    },
    "Family": {
        *("reference", "target", "variables", "observations", "hyperparameters", "likelihood_size"),
        *("compute_log_joint", "sample_truths", "to_posterior"),
        *("replace_observations", "duplicate_rows"),
    },
    "Verdict": {"get_evidence"},
}
"""Members that other packages of conjucheck use, and users do not."""


class Entry(NamedTuple):
    name: str
    signature: inspect.Signature | None
    description: str


def get_signature(function):
    """Return the signature of `function` without `self` and without annotations."""
    parameters = inspect.signature(function, annotation_format=Format.STRING).parameters.values()
    return inspect.Signature(
        [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    )


def list_fields(cls):
    """Return the public annotated attributes of `cls` and its bases, each with its docstring."""
    descriptions = {}
    for base in reversed(cls.__mro__):
        if base.__module__.startswith(("closedform", "validation")):
            statements = ast.parse(inspect.getsource(base)).body[0].body
            for statement, following in pairwise([*statements, None]):
                if isinstance(statement, ast.AnnAssign) and statement.target.id[0] != "_":
                    text = following.value.value if isinstance(following, ast.Expr) else ""
                    descriptions[statement.target.id] = inspect.cleandoc(text)
    return [Entry(name, None, text) for name, text in descriptions.items()]


def list_members(cls):
    """Return the public fields, properties and methods of `cls`."""
    members = list_fields(cls)
    excluded = {*(field.name for field in members), *INTERNAL_MEMBERS.get(cls.__name__, ())}
    for name in dir(cls):
        if name[0] == "_" or name in excluded or hasattr(Exception, name) or hasattr(tuple, name):
            continue
        member = getattr(cls, name)
        if callable(member) or hasattr(member, "__get__"):
            signature = get_signature(member) if callable(member) else None
            members.append(Entry(name, signature, inspect.getdoc(member) or ""))
    return members


def list_public_objects(module_name):
    """Return the public functions and classes of a module, by their documented import path."""
    module = import_module(module_name)
    defined_names = [
        name
        for name, value in vars(module).items()
        if name[0] != "_" and getattr(value, "__module__", "") == module_name
    ]
    paths = [f"{module_name}.{name}" for name in getattr(module, "__all__", defined_names)]
    objects = {}
    for path in [*paths, *FURTHER_NAMES.get(module_name, ())]:
        parent_name, _, name = path.rpartition(".")
        objects[path] = getattr(import_module(parent_name), name)
    return objects


def describe_object(path, value):
    """Return the entry of `value`. Of the classes, only the distributions show a constructor."""
    is_called = inspect.isfunction(value) or hasattr(value, "update")
    return Entry(path, get_signature(value) if is_called else None, inspect.getdoc(value))


def render_object(path, value):
    entry = describe_object(path, value)
    parts = [f"### `{path}`"]
    if entry.signature is not None:
        parts.append(f"```\n{path.rpartition('.')[2]}{entry.signature}\n```")
    parts.append(entry.description)
    if inspect.isclass(value) and (members := list_members(value)):
        parts.append("\n".join(map(render_member, members)))
    return "\n\n".join(parts)


def render_member(member):
    signature = "" if member.signature is None else member.signature
    return f"- `.{member.name}{signature}` {' '.join(member.description.split())}"


def render_page():
    parts = ["# API reference", "Made from the code by `python docs/make_api.py`."]
    for title, module_names in MODULES_BY_SECTION.items():
        parts.append(f"## {title}")
        for module_name in module_names:
            parts += [render_object(*item) for item in list_public_objects(module_name).items()]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(render_page(), "utf-8")
