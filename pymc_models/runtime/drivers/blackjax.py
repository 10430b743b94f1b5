"""The driver for BlackJAX's NUTS. PyMC's own adapter crashes on BlackJAX 1.7, so it is not used."""

from __future__ import annotations

from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from pymc_models.runtime.drivers.base import Driver, RunMetadata, SamplingRequest, SamplingResult
from pymc_models.runtime.evaluation import ModelEvaluator
from pymc_models.runtime.traces import split_chains, split_seconds

if TYPE_CHECKING:
    from blackjax.mcmc.hmc import HMCState
    from jax import Array

    Position = list[Array]
    """An array for each value variable."""
    Transition = tuple[Position, Array, Array]
    """The new position, whether the step diverged, and its number of integration steps."""


class BlackjaxDriver(Driver):
    """Options go to `blackjax.window_adaptation`; `target_accept` is its target_acceptance_rate."""

    def _sample(self, request: SamplingRequest) -> SamplingResult:
        import blackjax  # noqa: F401 (imported here so that the compile time excludes it)
        import jax
        from pymc.sampling.jax import get_jaxified_logp

        draw_count, chain_count = request.draw_count, request.chain_count
        tune = request.require_tune()
        start_time = perf_counter()
        evaluator = ModelEvaluator(self.model)
        run_chain = self._build_chain_function(get_jaxified_logp(self.model), draw_count, tune)
        rng = np.random.default_rng(request.seed)
        starts = [
            value + rng.uniform(-1, 1, (chain_count, *value.shape))
            for value in evaluator.initial_point.values()
        ]
        keys = jax.random.split(jax.random.key(request.seed), chain_count)
        run_chains = jax.jit(jax.vmap(run_chain)).lower(keys, starts).compile()
        compiled_time = perf_counter()
        positions, diverging, step_counts = jax.device_get(run_chains(keys, starts))
        run_seconds = perf_counter() - compiled_time

        seconds = split_seconds(compiled_time - start_time, run_seconds, tune / (tune + draw_count))
        points = np.hstack([values.reshape(chain_count * draw_count, -1) for values in positions])
        variables = split_chains(evaluator.evaluate_variables(points), chain_count)
        stats = {"diverging": diverging, "n_steps": step_counts}
        run_metadata: RunMetadata = {"inference_library": "blackjax", "method": "NUTS"}
        return SamplingResult(variables, stats, seconds, run_metadata)

    def _build_chain_function(
        self, logp: Callable[[Position], Array], draw_count: int, tune: int
    ) -> Callable[[Array, Position], Transition]:
        """Return a function from a key and a start position to `draw_count` stacked transitions."""
        import blackjax
        import jax

        options = dict(self.options)
        options["target_acceptance_rate"] = options.pop("target_accept", 0.8)

        def run_chain(key: Array, start: Position) -> Transition:
            tuning_key, sampling_key = jax.random.split(key)
            adaptation = blackjax.window_adaptation(blackjax.nuts, logp, **options)
            (tuned_state, parameters), _ = adaptation.run(tuning_key, start, tune)
            kernel = blackjax.nuts(logp, **parameters)

            def run_step(state: HMCState, step_key: Array) -> tuple[HMCState, Transition]:
                state, info = kernel.step(step_key, state)
                return state, (state.position, info.is_divergent, info.num_integration_steps)

            step_keys = jax.random.split(sampling_key, draw_count)
            transitions: Transition = jax.lax.scan(run_step, tuned_state, step_keys)[1]
            return transitions

        return run_chain
