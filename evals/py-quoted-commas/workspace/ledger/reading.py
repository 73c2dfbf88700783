def read_rows(path):
    """Gives a dict for each row, keyed by the names in the header."""
    with open(path, encoding="utf-8") as file:
        header, *rows = [line.rstrip("\n").split(",") for line in file]
    return [dict(zip(header, row)) for row in rows]
