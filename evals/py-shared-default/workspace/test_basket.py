import unittest

from basket import Basket


class BasketTest(unittest.TestCase):
    def test_adds_up_its_items(self):
        basket = Basket()
        basket.add("tea", 250)
        basket.add("bun", 120)
        self.assertEqual(basket.total(), 370)

    def test_starts_empty(self):
        self.assertEqual(Basket().total(), 0)
