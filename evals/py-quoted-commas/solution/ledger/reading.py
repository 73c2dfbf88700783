import csv


def read_rows(path):
    """Gives a dict for each row, keyed by the names in the header."""
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
