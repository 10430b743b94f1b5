import pytest
from numpy.testing import assert_array_equal

from closedform import InputError, fit, read_table
from tests.support.sample_tables import CLEAN_CSV, SEMICOLON_CSV

EXPECTED_VALUES = [[0.5, 1.25], [1.5, -2], [2, 4.5], [3, 7]]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN_CSV,
        "\ufeff" + CLEAN_CSV.replace("\n", "\r\n"),
        CLEAN_CSV.replace("\n", "\r"),
        SEMICOLON_CSV,
        SEMICOLON_CSV.replace(";", "\t"),
        "sep=;\n" + SEMICOLON_CSV,
        "Mätningar, Linköping 2022\n\n" + SEMICOLON_CSV + ";\n;\n",
        "My measurements\n" + CLEAN_CSV,
        "My measurements,\n,\n" + CLEAN_CSV,
        "Measurements, 2022\n" + CLEAN_CSV,
        "Daily data\n" + CLEAN_CSV.replace(",", "\t"),
        "My data\n" + CLEAN_CSV.replace(",", "  "),
        "Results of the second trial\n\n" + CLEAN_CSV.replace(",", "  "),
        "# a remark\n" + CLEAN_CSV + "# another\n",
        "#a remark\n" + CLEAN_CSV + "  #end\n",
        "# " + CLEAN_CSV.replace(",", " "),
        'id,x,y\n"1,2",0.5,1.25\nb,1.5,-2\nc,2,4.5\nd,3,7\n'.replace("id", ""),
        CLEAN_CSV.replace("\n", "\n\n"),
        CLEAN_CSV.replace(",", " , "),
        CLEAN_CSV.replace("\n", ",\n"),
        "x\t\ty\n0.5\t\t1.25\r\n1.5\t-2\r\n2\t4.5\n3\t\t7\n",
        "   x      y\n 0.5   1.25\n 1.5  -2.00\n 2.0   4.50\n 3.0   7.00\n",
        ",x,y\n0,0.5,1.25\n1,1.5,-2\n2,2,4.5\n3,3,7\n",
        '"","x","y"\n"1",0.5,1.25\n"2",1.5,-2\n"3",2,4.5\n"4",3,7\n',
        '"x" "y"\n"1" 0.5 1.25\n"2" 1.5 -2\n"3" 2 4.5\n"4" 3 7\n',
        "x\ty\nfirst\t0.5\t1.25\nsecond\t1.5\t-2\nthird\t2\t4.5\nfourth\t3\t7\n",
        'x,y\n"0,5","1,25"\n"1,5",-2\n2,"4,5"\n3,7\n',
    ],
)
def test_read_table_gives_the_same_values_for_every_dialect(write_file, text):
    table = read_table(write_file(text))
    assert list(table.columns) == ["x", "y"]
    assert_array_equal(fit("y ~ x", write_file(text)).rows.frame[["x", "y"]], EXPECTED_VALUES)


@pytest.mark.parametrize("text", ["y\n1.5\n2\n4\n", "y\n1,5\n2,0\n4,0\n"])
def test_fit_reads_a_single_column_with_either_decimal_mark(write_file, text):
    assert fit("y ~ 1", write_file(text)).posterior.mean == pytest.approx([2.5])


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        ("g,y\na,1\na,2\nb,3\nb,5\ntotal,4\n", "y ~ g"),
        ("# of visits,site,y\n1,a,2\n2,b,3\n3,a,5\n4,b,5\n5,a,8\n", "y ~ `# of visits`"),
        ("# a remark\n#id;site;y\n1;a;2\n2;b;3\n3;a;5\n4;b;5\n5;a;8\n", "y ~ id"),
        ("x,y,z\n1,1,0\n# checked, 2022\n2,3,0\n3,2,0\n4,6,0\n5,5,0\n", "y ~ x"),
        ("x\ty\n1\t8\n2\t1.234\n3\t2.355\n4\t1.5\n5\t3\n", "y ~ x"),
    ],
)
def test_fit_keeps_rows_that_resemble_comments_summaries_or_thousands(write_file, text, formula):
    assert fit(formula, write_file(text)).n == 5


@pytest.mark.parametrize("separator", [" ", ",", ";", "\t"])
def test_read_table_applies_columns_to_a_file_with_no_header(write_file, separator):
    path = write_file("a 1 2\nb 2 5\nc 3 5\n".replace(" ", separator))
    assert_array_equal(
        read_table(path, columns=["id", "x", "y"])[["x", "y"]], [[1, 2], [2, 5], [3, 5]]
    )
    with pytest.raises(InputError, match="no separator gives rows of 2 cells"):
        read_table(path, columns=["x", "y"])
