import unittest

from tally.ledger import split


class SplitTest(unittest.TestCase):
    def test_even_split(self):
        self.assertEqual(split(900, ["a", "b", "c"]), {"a": 300, "b": 300, "c": 300})
