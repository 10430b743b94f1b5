import pytest
from hypothesis import given
from hypothesis import strategies as st

from closedform import InputError, fit
from tests.support.sample_tables import SEMICOLON_CSV


@pytest.mark.parametrize(
    ("text", "formula", "message"),
    [
        (
            SEMICOLON_CSV.replace("\n2;", "\n1.200;"),
            "y ~ x",
            "line 4, column 'x': '1.200' is not a number",
        ),
        ("x\ty\n1,200\t1\n3,400\t2\n5\t4\n", "y ~ x", "'1,200' is not a number"),
        ("x;y\n1;1.200\n2;2.300\n3;950\n", "y ~ x", "'1.200' is not a number"),
        ("x;y\n1;1,200\n2;2,300\n3;950\n", "y ~ x", "'1,200' is not a number"),
        ("x\ty\n950\t1,5\n1.200\t2,5\n800\t3\n", "y ~ x", "'1.200' is not a number"),
        (
            "x;y\n" + "950;1,5\n" * 400 + "1.200;2\n",
            "y ~ x",
            "line 402, column 'x': '1.200' is not",
        ),
        (
            "x;y\n" + "950;1,5\n" * 400 + "1,200;2\n",
            "y ~ x",
            "line 402, column 'x': '1,200' is not",
        ),
        ("x;y\n" + "1.200;1\n" * 400 + "950;2\n", "y ~ x", "line 2, column 'x': '1.200' is not"),
        (
            "x y\n" + " 950  1,5\n" * 400 + "1.200 2\n",
            "y ~ x",
            "line 402, column 'x': '1.200' is not",
        ),
        ("x\ty\n1\t80\n2\t1.234\n3\t2.567\n", "y ~ x", "ambiguous"),
        ("x;y\n1;80\n2;1.200\n3;2.350\n", "y ~ x", "ambiguous, and may mean 1200 or 1.2"),
        ("x\ty\n1\t8\n2\t1.200\n3\t2.355\n", "y ~ x", "ambiguous"),
        ("x\ty\n" + "1\t8\n" * 400 + "2\t1.200\n", "y ~ x", "line 402.*ambiguous"),
    ],
)
def test_fit_rejects_a_mark_that_may_be_a_thousands_separator(write_file, text, formula, message):
    with pytest.raises(InputError, match=message):
        fit(formula, write_file(text))


def test_fit_detects_a_decimal_comma_in_the_last_row(write_file):
    path = write_file("x;y\n" + "1;2\n" * 399 + "1;2,4\n")
    assert fit("y ~ 1", path).posterior.mean == pytest.approx([2.001])


@given(
    st.lists(
        st.sampled_from(["7", "950", "1.200", "1,200", "2,5", "2.5", "12000"]),
        min_size=3,
        max_size=3,
    ),
    st.sampled_from(["3", "3,5", "3.5"]),
)
def test_fit_parses_a_number_identically_in_early_and_late_rows(
    tmp_path_factory, x_values, y_value
):
    def read_last_values(repeat_count):
        path = tmp_path_factory.mktemp("late") / "d.csv"
        path.write_text(
            "x;y\n" + "".join(f"{x};{y_value}\n" for x in x_values[:1] * repeat_count + x_values)
        )
        try:
            return fit("x ~ 1", path, {"precision": 1, "a": 1, "b": 1}).rows.y[-3:].tolist()
        except InputError:
            return None

    assert read_last_values(400) in (read_last_values(3), None)
