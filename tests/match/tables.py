import pandas as pd


def table(header, *rows):
    cells = [[cell or None for cell in row.split("|")] for row in rows]
    return pd.DataFrame(cells, columns=header.split("|"), dtype="str")
