import os
import sys

sys.path.append(os.getcwd())

from shapes import area, perimeter

assert (area(3, 4), area(5, 0)) == (12, 0)
assert perimeter(3, 4) == 14
print("All checks passed.")
