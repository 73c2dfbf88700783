import os
import sys

sys.path.append(os.getcwd())

from stats import average, spread

assert average([]) is None
assert (average([1, 2]), average([0])) == (1.5, 0)
assert spread([2, 9, 4]) == 7
print("All checks passed.")
