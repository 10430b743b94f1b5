"""What draws are compared with."""

from dataclasses import dataclass, field

from validation.cases import Case
from validation.roles import ModelVariables, Quantities, Reference, Simulator


@dataclass(frozen=True, eq=False)
class GroundTruth:
    reference: Reference
    quantities: Quantities = field(default_factory=dict)
    simulator: Simulator | None = None
    """Only draws that hold predictions need it."""
    notes: tuple[str, ...] = ()
    """Sentences that every verdict includes."""

    @classmethod
    def from_case(cls, case: Case) -> GroundTruth:
        return cls(case.reference, case.quantities, case.simulator, case.notes)

    @property
    def variables(self) -> ModelVariables:
        return self.reference.variables

    def require_simulator(self) -> Simulator:
        assert self.simulator is not None, "predictions cannot be checked without a simulator"
        return self.simulator
