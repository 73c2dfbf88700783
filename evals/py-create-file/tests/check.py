import os
import sys

sys.path.append(os.getcwd())

from double import double

assert [double(n) for n in (0, 4, -3, 1.5)] == [0, 8, -6, 3]
print("All checks passed.")
