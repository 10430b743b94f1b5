"""Parsing a formula with formulaic, and finding the columns that it reads."""

import re
import warnings
from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
from formulaic import Formula, StructuredFormula
from formulaic.errors import DataMismatchWarning, FormulaicError
from formulaic.parser import DefaultFormulaParser, DefaultOperatorResolver
from formulaic.parser.types import Factor, Operator, Term
from formulaic.transforms import TRANSFORMS
from formulaic.utils.variables import get_required_variables

from closedform.errors import InputError
from closedform.families.regression.hyperparameters import MAX_COEFFICIENTS
from closedform.tables.formula_functions import DATE_FUNCTIONS, FORMULA_CONTEXT, ROWWISE_FUNCTIONS

POWER_OPERATORS = ("**", "^")
EXPANDING_OPERATORS = ("*", ":", *POWER_OPERATORS)
CALLED_NAME = re.compile(r"(\w+)\(")
QUOTED_NAME = re.compile(r"`([^`]*)`|Q\(['\"](.*?)['\"]\)")


class _LimitedOperatorResolver(DefaultOperatorResolver):  # type: ignore[misc]  # untyped base
    """Rejects expansions far above `MAX_COEFFICIENTS` terms, which could take hours."""

    @property
    def operators(self) -> list[Operator]:
        return [
            _limit_expansion(operator) if operator.symbol in EXPANDING_OPERATORS else operator
            for operator in super().operators
        ]


def _limit_expansion(operator: Operator) -> Operator:
    """Return a copy of the binary `operator` that raises `InputError` on too many terms."""
    return Operator(
        operator.symbol,
        arity=operator.arity,
        precedence=operator.precedence,
        associativity=operator.associativity,
        fixity=operator.fixity,
        to_terms=partial(_expand_within_limit, operator),
        accepts_context=operator.accepts_context,
    )


def _expand_within_limit(
    operator: Operator, left: Collection[Term], right: Collection[Term]
) -> Collection[Term]:
    """Return the terms of `operator` applied to `left` and `right`, unless there are too many."""
    exponent = "".join(map(str, right)) if operator.symbol in POWER_OPERATORS else ""
    if exponent.isdigit():
        estimated_cost = len(left) ** min(int(exponent), 99) / 10
    else:
        estimated_cost = len(left) * len(right)
    if estimated_cost <= 10 * MAX_COEFFICIENTS:
        terms: Collection[Term] = operator.to_terms(left, right)
        if len(terms) <= 2 * MAX_COEFFICIENTS:
            return terms
    raise InputError(
        f"it multiplies out to too many terms; the limit is {MAX_COEFFICIENTS:,} coefficients"
    )


def parse_formula(formula: str, column_names: Iterable[Hashable]) -> StructuredFormula:
    """Return `formula` parsed into `lhs` and `rhs`. A dot expands to the unused `column_names`."""
    _reject_unwrapped_arithmetic(formula)
    names = [name for name in column_names if isinstance(name, str)]
    with wrap_formula_errors(formula):
        parsed = Formula.from_spec(
            _quote_dotted_names(formula, names),
            parser=DefaultFormulaParser(operator_resolver=_LimitedOperatorResolver()),
            context={"__formulaic_variables_available__": names},
        )
    if not hasattr(parsed, "lhs") or isinstance(parsed.rhs, tuple) or len(parsed.lhs) != 1:
        raise InputError(f"the formula {formula!r} must have the form 'response ~ terms'")
    return parsed


def _reject_unwrapped_arithmetic(formula: str) -> None:
    """Raise `InputError` on arithmetic outside `I()`, which would parse as a formula operator."""
    masked = _mask_python_code(formula)
    has_unmasked_call = re.search(r"\w\(", masked)
    power_bases = re.findall(r"(\w+|\([^()]*\))\s*(?:\^|\*\*)", masked)
    if not has_unmasked_call and any(_count_variables(base) < 2 for base in power_bases):
        raise InputError(
            f"in {formula!r}, x**2 means x crossed with itself, which is x; write I(x**2)"
        )
    left_side, tilde, _ = masked.partition("~")
    if tilde and re.search("[-+*/:]", left_side) and "(" not in left_side:
        raise InputError(f"in {formula!r}, arithmetic on the left side must go inside I()")


def _mask_python_code(formula: str) -> str:
    """Return `formula` with quoted names, braces and function calls replaced by a variable."""
    masked = re.sub(r"`[^`]*`|\{[^}]*\}", "x", formula)
    while True:
        masked, replacement_count = re.subn(r"\w\([^()]*\)", "x", masked)
        if not replacement_count:
            return masked


def _count_variables(expression: str) -> int:
    """Return the number of identifiers in `expression`. The wildcard dot counts as two."""
    return len(re.findall(r"[^\W\d]\w*", re.sub(r"(?<!\w)\.", "a b", expression)))


def _quote_dotted_names(formula: str, names: list[str]) -> str:
    """Return `formula` with backticks around each of `names` in R's style, as in Sepal.Length."""
    for name in names:
        if re.fullmatch(r"[^\W\d]\w*(\.\w+)+", name):
            formula = re.sub(rf"(?<![\w.`'\"]){re.escape(name)}(?![\w.`])", f"`{name}`", formula)
    return formula


def find_required_columns(
    terms: Iterable[Term], column_names: Collection[Hashable]
) -> tuple[str, ...]:
    """Return the names of the columns that `terms` read, in order of first use.

    formulaic's `required_variables` is not sufficient: it omits the arguments of stateful
    transforms such as `scale(x)` and columns named like a transform, and truncates dotted names.
    """
    required_names: list[str] = []
    for term in terms:
        for factor in term.factors:
            if factor.eval_method is Factor.EvalMethod.LOOKUP:
                required_names.append(factor.expr)
            elif factor.eval_method is Factor.EvalMethod.PYTHON:
                required_names += _find_columns_in_code(factor.expr, column_names)
    return tuple(dict.fromkeys(required_names))


def _find_columns_in_code(code: str, column_names: Collection[Hashable]) -> list[str]:
    """Return the columns that `code` reads. One of `column_names` shadows an uncalled function."""
    quoted_names = [in_backticks or in_q for in_backticks, in_q in QUOTED_NAME.findall(code)]
    code = QUOTED_NAME.sub("(0)", code)
    identifiers = {str(variable).split(".")[0] for variable in get_required_variables(code, {})}
    unshadowed_builtins = {*TRANSFORMS, *FORMULA_CONTEXT} - set(column_names)
    called_names = set(CALLED_NAME.findall(code))
    return quoted_names + sorted(identifiers - unshadowed_builtins - called_names)


def may_read_other_rows(term: Term) -> bool:
    """Return whether `term` contains anything other than arithmetic and `ROWWISE_FUNCTIONS`."""
    code = re.sub(r"`[^`]*`|\bnp\.", "", " + ".join(factor.expr for factor in term.factors))
    has_unknown_call = not set(CALLED_NAME.findall(code)) <= ROWWISE_FUNCTIONS
    has_index_matmul_or_attribute = bool(re.search(r"[\[@]|\.[^\W\d]", code))
    return has_unknown_call or has_index_matmul_or_attribute


def find_categorical_arguments(formula: str, names: Iterable[str]) -> set[str]:
    """Return those of `names` that `formula` passes directly to `C()`."""
    return _find_first_arguments(["C"], formula, names)


def find_date_arguments(formula: str, names: Iterable[str]) -> set[str]:
    """Return those of `names` that `formula` passes directly to one of `DATE_FUNCTIONS`."""
    return _find_first_arguments(DATE_FUNCTIONS, formula, names)


def _find_first_arguments(
    function_names: Iterable[str], formula: str, names: Iterable[str]
) -> set[str]:
    call_start = rf"\b({'|'.join(function_names)})\(\s*"
    return {
        name for name in names if re.search(rf"{call_start}`?{re.escape(name)}`?\s*[,)]", formula)
    }


@contextmanager
def wrap_formula_errors(formula: str) -> Iterator[None]:
    """Convert the errors from parsing or evaluating `formula` to `InputError`."""
    try:
        with (
            np.errstate(all="ignore"),
            warnings.catch_warnings(action="error", category=DataMismatchWarning),
        ):
            yield
    except (FormulaicError, DataMismatchWarning, SyntaxError, TypeError, ValueError) as error:
        reason = str(error).split("\n")[0]
        if "^" in formula:
            reason += " A power is written I(x**2)."
        raise InputError(f"the formula {formula!r} cannot be used: {reason}") from None
