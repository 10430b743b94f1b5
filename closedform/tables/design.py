"""Converting a table to a design matrix and a response, with a formula evaluated by formulaic."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from formulaic import ModelMatrices, ModelMatrix, ModelSpecs, model_matrix
from formulaic.parser.types import Factor, Term

from closedform.arrays import FloatArray
from closedform.errors import InputError, build_unknown_name_error
from closedform.families.regression.hyperparameters import validate_coefficient_count
from closedform.quantities import Quantity, build_turning_point_quantities
from closedform.tables import columns
from closedform.tables.columns import Level
from closedform.tables.formula_functions import FORMULA_CONTEXT
from closedform.tables.formula_parser import (
    find_categorical_arguments,
    find_date_arguments,
    find_required_columns,
    may_read_other_rows,
    parse_formula,
    wrap_formula_errors,
)

BASIS_SIZE = re.compile(r"(?:poly|bs|cr|cs|cc)\((?:.*\b(?:df|degree)=|[^,]*, )(\d+)[,)]")
"""Captures the number of columns that a polynomial or spline call states."""
MAX_PROBED_COLUMNS_PER_TERM = 10


class Rows(NamedTuple):
    """The complete rows of a table, converted by a `Design`."""

    X: FloatArray
    """The design matrix, of shape (n, p)."""
    y: FloatArray
    """The response, of shape (n,)."""
    weights: FloatArray | None
    """The rows' weights, of shape (n,), or None if they are unweighted."""
    frame: pd.DataFrame
    """The parsed columns that the formula uses."""
    dropped: int
    """The number of rows omitted for missing values."""


@dataclass(frozen=True, eq=False)
class Design:
    """A formula with the state that it derived from the data: levels, centres and knots."""

    formula: str
    weights: str | None
    """The name of the column of weights."""
    drop_missing: bool
    """Whether a row with a missing value is omitted, instead of raising `InputError`."""
    keep_na: tuple[str, ...]
    """The columns in which text such as NA is a level."""
    predictors: tuple[str, ...]
    """The columns that the right side reads."""
    responses: tuple[str, ...]
    """The columns that the left side reads."""
    levels: dict[str, list[Level]]
    """The ordered levels of each categorical predictor."""
    dates: frozenset[str]
    """The predictors that are parsed as dates."""
    specs: ModelSpecs = None
    """formulaic's state for both sides. It is None only during `from_frame`."""

    @classmethod
    def from_frame(
        cls,
        formula: str,
        frame: pd.DataFrame,
        weights: str | None = None,
        drop_missing: bool = False,
        keep_na: Collection[str] = (),
        remaining_chunks: Iterable[pd.DataFrame] = (),
    ) -> tuple[Design, Rows]:
        """Return the design of `formula` for `frame`, and the rows of `frame`.

        `remaining_chunks` continues the table, and is read only to find categorical levels.
        """
        if not isinstance(weights, str | None):
            raise InputError(
                "with a formula, weights must be the name of a column; "
                f"got a value of type {type(weights).__name__}"
            )
        parsed = parse_formula(formula, [name for name in frame.columns if name != weights])
        with wrap_formula_errors(formula):
            predictors = find_required_columns(parsed.rhs, frame.columns)
            responses = find_required_columns(parsed.lhs, frame.columns)
        design = cls(
            formula=formula,
            weights=weights,
            drop_missing=drop_missing,
            keep_na=tuple(keep_na),
            predictors=predictors,
            responses=responses,
            levels={},
            dates=frozenset(find_date_arguments(formula, predictors)),
        )
        complete_rows = design._select_complete_rows(frame)
        design = replace(design, levels=design._collect_levels(complete_rows, remaining_chunks))
        values = design._parse_columns(complete_rows)
        validate_coefficient_count(design._estimate_min_width(parsed.rhs, values))
        with wrap_formula_errors(formula):
            matrices = parsed.get_model_matrix(
                values, context=FORMULA_CONTEXT, na_action="ignore", output="numpy"
            )
        if matrices.lhs.shape[1] != 1:
            raise InputError(
                f"the left side of {formula!r} must be one numeric column; "
                f"got {matrices.lhs.shape[1]} columns"
            )
        design = replace(design, specs=matrices.model_spec)
        return design, design._assemble_rows(matrices, values, len(frame))

    @property
    def required_columns(self) -> list[str]:
        """The distinct columns of the response, the predictors and the weights."""
        weight_columns = [self.weights] if self.weights else []
        return list(dict.fromkeys([*self.responses, *self.predictors, *weight_columns]))

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the design matrix's columns, and so of the coefficients."""
        return tuple(self.specs.rhs.column_names)

    @property
    def response(self) -> str:
        """The label of the response, such as "log(y)"."""
        return str(self.specs.lhs.column_names[0])

    @property
    def axis(self) -> str | None:
        """The only predictor, if there is exactly one and it is not categorical; or else None."""
        return self.predictors[0] if len(self.predictors) == 1 and not self.levels else None

    def build_rows(self, frame: pd.DataFrame) -> Rows:
        """Return the rows of `frame`, which has all of `required_columns`."""
        values = self._parse_columns(self._select_complete_rows(frame))
        with wrap_formula_errors(self.formula):
            matrices = self.specs.get_model_matrix(values, context=FORMULA_CONTEXT)
        return self._assemble_rows(matrices, values, len(frame))

    def build_matrix(self, frame: pd.DataFrame) -> FloatArray:
        """Return the design matrix of `frame`, which needs `predictors` with no missing values."""
        complete_rows = columns.select_complete_rows(
            frame, self.predictors, drop_missing=False, keep_na=self.keep_na
        )
        values = self._parse_columns(complete_rows)
        with wrap_formula_errors(self.formula):
            matrix = self.specs.rhs.get_model_matrix(values, context=FORMULA_CONTEXT)
        return _to_finite_array(matrix, self.names, values.index)

    def is_rowwise(self, rows: Rows) -> bool:
        """Return whether each row is converted independently of the others, unlike `x - x.mean()`.

        This converts the extreme `rows` of each doubtful column again, one at a time.
        """
        probed_columns = [rows.y]
        for term, column_indices in self.specs.rhs.term_indices.items():
            if may_read_other_rows(term):
                probed_indices = column_indices[:MAX_PROBED_COLUMNS_PER_TERM]
                probed_columns += [rows.X[:, index] for index in probed_indices]
        extreme_indices = {
            index for column in probed_columns for index in (column.argmin(), column.argmax())
        }
        for index in extreme_indices:
            try:
                single_row = self.build_rows(rows.frame.iloc[[index]])
            except InputError:
                return False
            actual = np.append(single_row.X, single_row.y)
            expected = np.append(rows.X[index], rows.y[index])
            if not np.allclose(actual, expected, rtol=1e-13, atol=1e-15 * np.abs(expected).max()):
                return False
        return True

    @property
    def needs_whole_columns(self) -> bool:
        """Whether a term such as `scale(x)` or `poly(x, 3)` derives its state from all the rows."""
        transform_states = self.specs.lhs.transform_state | self.specs.rhs.transform_state
        stateful_expressions = [
            expression for expression, state in transform_states.items() if state
        ]
        categorical_expressions = [
            expression
            for expression, (kind, _) in self.specs.rhs.encoder_state.items()
            if kind is Factor.Kind.CATEGORICAL
        ]
        return any(
            expression not in self.levels
            and not find_categorical_arguments(expression, self.levels)
            for expression in categorical_expressions + stateful_expressions
        )

    def find_quantities(self, X: FloatArray) -> dict[str, Quantity]:
        """Return the turning point quantities if the columns of `X` are 1, t and t², or else {}."""
        if X.shape[1] == 3 and "Intercept" in self.names:
            constant = self.names.index("Intercept")
            first, second = (index for index in range(3) if index != constant)
            for linear, square in [(first, second), (second, first)]:
                if np.allclose(X[:, linear] ** 2, X[:, square], rtol=1e-12, atol=0):
                    return build_turning_point_quantities(constant, linear, square)
        return {}

    def _select_complete_rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        return columns.select_complete_rows(
            frame, self.required_columns, self.drop_missing, self.keep_na
        )

    def _collect_levels(
        self, complete_rows: pd.DataFrame, remaining_chunks: Iterable[pd.DataFrame]
    ) -> dict[str, list[Level]]:
        """Return the ordered levels of each categorical predictor, over all the chunks."""
        explicit_names = find_categorical_arguments(self.formula, self.predictors)
        level_sets = {
            name: columns.find_levels(complete_rows[name])
            for name in self.predictors
            if name in explicit_names
            or (name not in self.dates and columns.is_categorical(complete_rows[name]))
        }
        if not level_sets:
            return {}
        for chunk in map(self._select_complete_rows, remaining_chunks):
            for name, level_set in level_sets.items():
                level_set.update(columns.find_levels(chunk[name]))
        levels = {
            name: columns.sort_levels(level_set, complete_rows[name])
            for name, level_set in level_sets.items()
        }
        for name in levels.keys() - explicit_names:
            columns.reject_similar_levels(name, levels[name])
        return levels

    def _estimate_min_width(self, terms: Collection[Term], values: pd.DataFrame) -> int:
        """Return a lower bound on the column count of `terms`, without building a dense matrix."""
        factors = {factor for term in terms for factor in term.factors}
        widths = {factor: max(self._estimate_factor_width(factor, values), 1) for factor in factors}
        return sum(math.prod(widths[factor] for factor in term.factors) for term in terms)

    def _estimate_factor_width(self, factor: Factor, values: pd.DataFrame) -> int:
        if size_match := BASIS_SIZE.match(factor.expr):
            return int(size_match[1])
        categorical_names = list(find_categorical_arguments(factor.expr, self.levels))
        if factor.expr in self.levels:
            categorical_names.append(factor.expr)
        if not categorical_names and factor.expr.startswith("C("):
            with wrap_formula_errors(self.formula):
                indicators = model_matrix(
                    [Term([factor])], values, context=FORMULA_CONTEXT, output="sparse"
                )
            return int(indicators.shape[1]) - 1
        return math.prod(len(self.levels[name]) - 1 for name in categorical_names)

    def _parse_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return `frame` with each column parsed as categories, dates or numbers."""
        values = {}
        for name in frame.columns:
            if name in self.levels:
                values[name] = _to_categorical(frame[name], self.levels[name])
            elif name in self.dates:
                values[name] = columns.parse_dates(frame[name]).array
            else:
                values[name] = columns.parse_numbers(frame[name]).to_numpy()
        return pd.DataFrame(values, index=frame.index, copy=False)

    def _assemble_rows(
        self, matrices: ModelMatrices, values: pd.DataFrame, input_row_count: int
    ) -> Rows:
        """Return the validated rows, from formulaic's `matrices` of the parsed `values`."""
        y = _to_finite_array(matrices.lhs, [self.response], values.index)[:, 0]
        weights = None if self.weights is None else values[self.weights].to_numpy()
        if weights is not None and not (weights > 0).all():
            index = np.flatnonzero(~(weights > 0))[0]
            raise InputError(
                f"{columns.format_row_location(values.index, index)}, column {self.weights!r}: "
                f"a weight must be positive; got {weights[index]:g}"
            )
        X = _to_finite_array(matrices.rhs, self.names, values.index)
        return Rows(X, y, weights, values, dropped=input_row_count - len(y))


def _to_categorical(column: pd.Series, levels: list[Level]) -> pd.Categorical:
    """Return `column` with the categories `levels`; raise `InputError` on any other value."""
    labels = columns.parse_labels(column)
    unknown_indices = np.flatnonzero(~labels.isin(levels))
    if len(unknown_indices):
        label = str(labels.iloc[unknown_indices[0]])
        raise build_unknown_name_error(f"level of {column.name}:", label, levels)
    return pd.Categorical(labels.astype(object), levels)


def _to_finite_array(matrix: ModelMatrix, names: Sequence[str], index: pd.Index) -> FloatArray:
    """Return `matrix` as a finite array. Errors use the labels in `index` and `names`."""
    values = np.asarray(matrix, dtype=np.float64)
    if not np.isfinite(values).all():
        i, j = np.argwhere(~np.isfinite(values))[0]
        raise InputError(
            f"{columns.format_row_location(index, i)}: {names[j]} is {values[i, j]}, not finite"
        )
    return values
