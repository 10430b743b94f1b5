"""Reading a user's draws and matching them to a model: read, filter, match.

Every variable that bears on the verdict is either tested or rejected.
"""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np

from closedform.arrays import BoolArray
from validation.draws.arrays import separate_interleaved_chains
from validation.draws.containers import read_container
from validation.draws.jitter import jitter_parameters
from validation.draws.layout import select_draws
from validation.draws.matching import Match, Names, list_mapped_sources, match_parameters
from validation.draws.predictions import load_predictions, remove_group_prefixes
from validation.draws.quantities import load_quantities
from validation.draws.run import Run
from validation.draws.selection import collect_element_labels
from validation.draws.trees import ORDER_ATTRIBUTE
from validation.draws.unsupported import filter_variables
from validation.draws.variables import SourceDraws
from validation.draws.warmup import is_warmup_name
from validation.roles import ModelVariables

MAX_LISTED_NAME_COUNT = 8


def load_run(
    draws: object,
    model_variables: ModelVariables,
    quantity_names: Collection[str] = (),
    names: Names | None = None,
    ignore: Collection[str] = (),
    requested_shape: tuple[int, int] | None = None,
) -> Run:
    """Return `draws` as a run of the parameters of `model_variables`.

    `draws` is ArviZ data, a mapping of arrays, a table, a path, an array of unconstrained points
    or a reader's run. A run that is already matched is returned unchanged. The result also holds
    the source's own predictions and its values of the `quantity_names`.

    `names` maps parameters to the variables that hold them, and the variables in `ignore` are
    dropped. If a sampler function returned `draws`, `requested_shape` is the (chain, draw) that it
    was asked for.
    """
    if isinstance(draws, Run) and not isinstance(draws.draws, SourceDraws):
        return draws
    names = names or {}
    reserved_names = {
        *list_mapped_sources(names),
        *model_variables.parameters,
        *collect_element_labels(model_variables),
        *quantity_names,
    }
    run = read_container(draws, model_variables, reserved_names, ignore, requested_shape)
    run = replace(run, draws=filter_variables(run.draws, reserved_names, ignore))
    # Interleaving and padding show only in the parameters, which are matched again after a change.
    match = match_parameters(model_variables, run.draws, names)
    if requested_shape is not None and not run.is_order_known:
        run = separate_interleaved_chains(run, match.parameters)
        match = match_parameters(model_variables, run.draws, names)
    if requested_shape is None and (is_padding := _find_padding(match)).any():
        run = _drop_padding(run, is_padding)
        match = match_parameters(model_variables, run.draws, names)
    return _apply_match(run, match, model_variables, quantity_names, names)


def _apply_match(
    source_run: Run[SourceDraws],
    match: Match,
    model_variables: ModelVariables,
    quantity_names: Collection[str],
    names: Names,
) -> Run:
    """Return `source_run` with the parameters in `match`, and its quantities and predictions."""
    source = source_run.draws
    unused_names = [name for name in source if name not in match.source_names]
    quantities, quantity_sources = load_quantities(
        source, unused_names, quantity_names, match.shape
    )
    unused_names = [name for name in unused_names if name not in quantity_sources]
    predictions = load_predictions(source, unused_names, model_variables)

    draws = match.parameters | quantities
    aligned_predictions = [
        values for values in predictions.values() if values.shape[:2] == match.shape
    ]
    if aligned_predictions:
        draws[model_variables.observed_name] = aligned_predictions[0]
    run_metadata = dict(source_run.ran)
    if not source_run.is_order_known:
        run_metadata[ORDER_ATTRIBUTE] = "unknown"
    notes = (
        *source_run.notes,
        *match.notes,
        *(f"The draws' own {name} is checked." for name in quantities),
        *_describe_untested(source, {*match.source_names, *quantity_sources, *predictions}),
    )
    run: Run = source_run  # widens the type of `draws`, which `replace` cannot change
    return replace(
        run,
        draws=draws,
        ran=run_metadata,
        notes=notes,
        predictions=remove_group_prefixes(predictions),
        jitter=partial(jitter_parameters, model_variables, source, names, match.source_names),
    )


def _find_padding(match: Match) -> BoolArray:
    """Return a (chain, draw) mask of the trailing draws in which every parameter is NaN.

    The mask is all false unless some chain has no such draws, and every chain has another draw.
    """
    is_nan = np.ones(match.shape, bool)
    for values in match.parameters.values():
        is_nan &= np.isnan(values).reshape(*match.shape, -1).all(axis=-1)
    is_trailing = np.logical_and.accumulate(is_nan[:, ::-1], axis=1)[:, ::-1]
    has_full_chain = not is_trailing[:, -1].all()
    has_empty_chain = is_trailing[:, 0].any()
    return is_trailing if has_full_chain and not has_empty_chain else np.zeros_like(is_nan)


def _drop_padding(run: Run[SourceDraws], is_padding: BoolArray) -> Run[SourceDraws]:
    """Return `run` without the draws where `is_padding`, and with a doubt that prevents a pass."""
    doubt = (
        f"{is_padding.sum():,} draws at the ends of chains are NaN. That may be padding or a "
        "failed sampler; give chains of unequal length as a table, a list or separate files."
    )
    return replace(select_draws(run, ~is_padding), doubts=(doubt,))


def _describe_untested(draws: SourceDraws, tested_names: set[str]) -> list[str]:
    """Return a note that lists the variables outside `tested_names`, or no note if there are none.

    Sampler statistics, warm-up flags and the elements of joined variables are not listed.
    """
    tested_parents = {draws.parent_names.get(name, name) for name in tested_names}
    unlisted_names = {*tested_names, *tested_parents, *draws.parent_names}
    untested_names = [
        name
        for name in draws
        if name not in unlisted_names
        and not (is_warmup_name(name) or name.endswith("__") or name.startswith("sample_stats/"))
    ]
    if not untested_names:
        return []
    listing = ", ".join(untested_names[:MAX_LISTED_NAME_COUNT])
    if len(untested_names) > MAX_LISTED_NAME_COUNT:
        listing += f" and {len(untested_names) - MAX_LISTED_NAME_COUNT} more"
    return [f"The case does not define these, so the verdict is not about them: {listing}."]
