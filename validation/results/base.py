"""The behaviour that all results share: truth value and display."""

from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

from closedform.notebooks import NO_MATHJAX_CLASSES
from validation.results.status import Status


class BaseResult:
    """A result that is true only if it passed, and displays in terminals and notebooks."""

    if TYPE_CHECKING:  # a subclass supplies each as a field or as a property

        @property
        def status(self) -> Status: ...

        @property
        def summary(self) -> str: ...

        @property
        def remarks(self) -> Sequence[str]: ...

    def __bool__(self) -> bool:
        return self.status == Status.PASS

    def __repr__(self) -> str:
        remarks = [f"  {remark}" for remark in self.remarks]
        return "\n".join([f"{self.status}: {self.summary}", *remarks])

    def _repr_html_(self) -> str:
        remarks = "".join(f"<li>{escape(remark)}</li>" for remark in self.remarks)
        return (
            f'<div class="{NO_MATHJAX_CLASSES}"><p><b>{self.status}</b>: {escape(self.summary)}</p>'
            f"<ul>{remarks}</ul>{self._render_details()}</div>"
        )

    def _render_details(self) -> str:
        """Return HTML to show below the remarks."""
        return ""
