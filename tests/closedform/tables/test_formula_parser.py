import pytest

from closedform import InputError, fit


def test_fit_expands_a_dot_to_the_other_columns(frame):
    assert fit("y ~ .", frame[["y", "x", "k"]]).design.names == ("Intercept", "x", "k")


def test_fit_accepts_dotted_and_backquoted_column_names(frame):
    renamed = frame.rename(columns={"x": "a.b", "k": "c d"})
    assert fit("y ~ log(a.b) + `c d`", renamed).posterior.p == 3


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x + x**2", r"I\(x\*\*2\)"),
        ("y ~ I(xx**2)", "did you mean 'x'"),
        ("y ~ x + (x - 1)**2", r"I\(x\*\*2\)"),
        ("y - k ~ x", "inside I"),
        ("x + y", "response ~ terms"),
        ("y ~ x +", "cannot be used"),
    ],
)
def test_fit_rejects_an_invalid_formula(frame, formula, message):
    with pytest.raises(InputError, match=message):
        fit(formula, frame)
