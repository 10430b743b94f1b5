"""Small valid CSV files, from which the tests of the readers derive their variants."""

CLEAN_CSV = "x,y\n0.5,1.25\n1.5,-2\n2,4.5\n3,7\n"
SEMICOLON_CSV = CLEAN_CSV.replace(",", ";").replace(".", ",")
LINEAR_CSV = "x,y\n1,1.1\n2,2.3\n3,2.9\n4,4.2\n5,5.1\n"
