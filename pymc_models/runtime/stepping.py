"""Calling a compiled step method directly, so that many short chains cost one compilation."""

import copy
from collections.abc import Sequence

import numpy as np
import pymc as pm
from pymc.step_methods.compound import BlockedStep, flatten_steps

from pymc_models.records import ArrayMapping, Arrays, Options
from pymc_models.runtime.evaluation import ModelEvaluator
from pymc_models.runtime.points import Point, compile_unconstrain, split_points
from pymc_models.runtime.step_methods import assign_steps

DEFAULT_TUNE = 1000
REPLAYED_POINT_COUNT = 20
"""The number of chains that are run twice, to verify that a step method has stopped adapting."""


class Stepper:
    """Runs chains with `step_method`, a sampler's name or a class, which receives `options`."""

    def __init__(
        self, model: pm.Model, step_method: str | type[BlockedStep], options: Options
    ) -> None:
        self.step = assign_steps(model, step_method, options)
        self.evaluator = ModelEvaluator(model)
        if hasattr(self.step, "sampling_state"):
            self._untuned_state = self.step.sampling_state
        else:
            self._untuned_state = [_copy_numeric_state(step) for step in flatten_steps(self.step)]

    def run_chain(self, point: Point, step_count: int) -> tuple[list[Point], int]:
        """Return the `step_count` points that follow `point`, and the number of divergences."""
        points = []
        divergence_count = 0
        for _ in range(step_count):
            point, step_stats = self.step.step(point)
            points.append(point)
            if any(stats.get("diverging", False) for stats in step_stats):
                divergence_count += 1
        return points, divergence_count

    def tune_step(self, point: Point, step_count: int, seed: int) -> Point:
        """Reset the step, tune it for `step_count` steps from `point`, and return the last point.

        The step's settings are frozen afterwards.
        """
        self._reset_tuning()
        self._set_seed(seed, step_count)
        points, _ = self.run_chain(point, step_count)
        self.step.stop_tuning()
        return points[-1] if points else point

    def evaluate_variables(self, points: Sequence[Point]) -> Arrays:
        """Return the free and deterministic variables, with a row for each of `points`."""
        columns = [
            np.reshape([point[name] for point in points], (len(points), -1))
            for name in self.evaluator.initial_point
        ]
        return self.evaluator.evaluate_variables(np.hstack(columns))

    def _reset_tuning(self) -> None:
        if hasattr(self.step, "sampling_state"):
            self.step.sampling_state = self._untuned_state
            return
        for step, state in zip(flatten_steps(self.step), self._untuned_state, strict=True):
            if hasattr(step, "reset_tuning"):
                step.reset_tuning()
            vars(step).update(copy.deepcopy(state))

    def _set_seed(self, seed: int, tune: int) -> None:
        """Seed the step for a chain that starts with `tune` tuning steps."""
        if hasattr(self.step, "setup_chain"):
            self.step.setup_chain(np.random.default_rng(seed), tune, 0)
        elif hasattr(self.step, "set_rng"):  # before PyMC 6
            self.step.set_rng(np.random.default_rng(seed))
        else:  # older steps use NumPy's global generator
            np.random.seed(seed)


def _copy_numeric_state(step: BlockedStep) -> dict[str, object]:
    """Return a copy of the attributes of `step` that are numbers, or arrays or lists of them."""
    state = {}
    for name, value in vars(step).items():
        elements = value if isinstance(value, list) else [value]
        if all(isinstance(element, int | float | np.generic | np.ndarray) for element in elements):
            state[name] = copy.deepcopy(value)
    return state


class FrozenKernel(Stepper):
    """A step method that is tuned from the first of `exact_draws`, and then stops adapting.

    `exact_draws` must contain every free variable of `model`, with draws along the first axis.
    The option `tune` is the number of tuning steps.
    """

    def __init__(
        self,
        model: pm.Model,
        step_method: str | type[BlockedStep],
        options: Options,
        exact_draws: ArrayMapping,
        seed: int,
    ) -> None:
        self._free_names = [rv.name for rv in model.free_RVs]
        if missing_names := [name for name in self._free_names if name not in exact_draws]:
            raise NotImplementedError(
                "a kernel starts from exact draws of the model's free variables, but this PyMC's "
                f"model is written in {', '.join(missing_names)}"
            )
        step_options = dict(options)
        tune = step_options.pop("tune", DEFAULT_TUNE)
        super().__init__(model, step_method, step_options)
        self._unconstrain = compile_unconstrain(model)
        population = self.unconstrain_draws(exact_draws)
        if hasattr(self.step, "link_population"):  # the other chains stay fixed at exact draws
            self.step.link_population(population, 0)
        self.tune_step(population[0], tune, seed)

    def unconstrain_draws(self, draws: ArrayMapping) -> list[Point]:
        """Return the point of the unconstrained space for each of `draws`."""
        return split_points(self._unconstrain(draws))

    def advance(self, starts: ArrayMapping, step_count: int, seed: int) -> Arrays:
        """Return the free variables after `step_count` steps from each draw in `starts`."""
        points = self.unconstrain_draws(starts)
        end_values = self._advance_points(points, step_count, seed)
        if any(isinstance(step, pm.DEMetropolisZ) for step in flatten_steps(self.step)):
            replayed_values = self._advance_points(points[:REPLAYED_POINT_COUNT], step_count, seed)
            if not all(
                np.array_equal(values, end_values[name][:REPLAYED_POINT_COUNT])
                for name, values in replayed_values.items()
            ):
                raise NotImplementedError(
                    "this PyMC's DEMetropolisZ keeps adapting, and conjucheck cannot freeze it"
                )
        return {name: end_values[name] for name in self._free_names}

    def _advance_points(self, points: Sequence[Point], step_count: int, seed: int) -> Arrays:
        """Return the model's variables after `step_count` steps from each of `points`."""
        self._set_seed(seed, 0)
        # DEMetropolisZ appends every step to its history, and no public way to prevent that is fast
        # enough. `advance` verifies that truncating the history stops the adaptation.
        history = getattr(self.step, "_history", [])
        history_length = len(history)
        end_points = []
        for point in points:
            for _ in range(step_count):
                point, _ = self.step.step(point)
                del history[history_length:]
            end_points.append(point)
        return self.evaluate_variables(end_points)
