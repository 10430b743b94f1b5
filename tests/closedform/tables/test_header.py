import pytest

from closedform import InputError, fit
from tests.support.sample_tables import CLEAN_CSV


@pytest.mark.parametrize(
    ("text", "formula", "message"),
    [(CLEAN_CSV.removeprefix("x,y\n"), "y ~ x", "no header"), ("", "y ~ x", "empty")],
)
def test_fit_rejects_a_file_with_no_header(write_file, text, formula, message):
    with pytest.raises(InputError, match=message):
        fit(formula, write_file(text))


def test_fit_accepts_a_header_with_numeric_names(write_file):
    assert fit("`2020` ~ `2019`", write_file("land,2019,2020\na,1,2\nb,2,5\nc,3,6\n")).n == 3
