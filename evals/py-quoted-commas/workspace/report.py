import sys
from collections import Counter

from ledger.reading import read_rows


def main(path):
    totals = Counter()
    for row in read_rows(path):
        totals[row["category"]] += int(row["cents"])
    for category, cents in sorted(totals.items()):
        print(f"{category}: {cents / 100:.2f}")


if __name__ == "__main__":
    main(sys.argv[1])
