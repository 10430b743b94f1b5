import pytest
from numpy.testing import assert_allclose, assert_array_equal

from closedform import InputError, fit, read_table
from tests.support.sample_tables import CLEAN_CSV


@pytest.mark.parametrize(
    ("text", "formula", "message"),
    [
        (CLEAN_CSV.replace("4.5", "4,5"), "y ~ x", "line 4"),
        (CLEAN_CSV.replace("1.25", "1,25"), "y ~ x", "line 2"),
        (CLEAN_CSV.replace(",", " ").replace("2 4.5", "4.5"), "y ~ x", "line 4"),
        ("x\tz\ty\n1\t1\t1\n2\t2\t3\n\t3\t4\n4\t4\t4\n", "y ~ x", "line 4"),
        ("x,y\n1,2,1\n2,3,9\n3,6,2\n4,7,8\n", "y ~ x", "line 2: the row has more cells"),
        ("x,y\n" + "1,2\n" * 400 + "1,2,3,4\n", "y ~ x", "line 402: the row has more cells"),
        ('x,y,note\n1,2,sun\n2,4,"\n3,6,"\n4,7,rain\n', "y ~ x", 'line 3: a lone "'),
        ("id,x,y\na,1,1\n# 2,2,3\nc,3,4\n", "y ~ x", "a comment or a row"),
        ("id,x,y,g\na,1,1,u\n#2,2,3,v\nc,3,4,u\n", "y ~ x", "a comment or a row"),
        ('id,n,x,y\nr,a,0,1\nr,"5 in,1,1.2\nr,6 in",2,2.2\nr,b,3,3\n', "y ~ x", 'line 3: a lone "'),
        ("id,z,x,y,note\n1,2,1,1,a\n#7,<0.1,7,7.5\n3,2,3,2,c\n", "y ~ x", "a comment or a row"),
        ("id,x,y,note\n1,1,1,a\n#2,2,4\n3,3,2,c\n", "y ~ x", "a comment or a row"),
        ("id,x,y\n1,1,1\n#2,2,4,\n3,3,2\n", "y ~ x", "a comment or a row"),
    ],
)
def test_fit_rejects_a_malformed_row_or_an_ambiguous_comment(write_file, text, formula, message):
    with pytest.raises(InputError, match=message):
        fit(formula, write_file(text))


def test_read_table_round_trips_float64_exactly(write_file, rng):
    x = rng.normal(size=2000) * 10.0 ** rng.integers(-20, 20, 2000)
    assert_array_equal(read_table(write_file("\n".join(["x", *map(repr, x.tolist())])))["x"], x)


def test_fit_keeps_categorical_labels_as_written_in_every_chunk(write_file):
    path = write_file("s,y\n" + "1,3\n2,8\n1,4\n" * 20 + "2b,5\n01,6\n")
    names = ("Intercept", "C(s)[T.2]", "C(s)[T.01]", "C(s)[T.2b]")
    for chunk_cells in (30, 1000):
        fitted = fit("y ~ C(s)", path, chunk_cells=chunk_cells)
        assert fitted.design.names == names
        assert_allclose(fitted.posterior.mean, [3.5, 4.5, 2.5, 1.5])
