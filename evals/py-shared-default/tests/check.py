import os
import sys

sys.path.append(os.getcwd())

from basket import Basket

first, second = Basket(), Basket()
first.add("tea", 250)
assert (first.total(), second.total(), Basket().total()) == (250, 0, 0)
assert Basket([("bun", 120)]).total() == 120
print("All checks passed.")
