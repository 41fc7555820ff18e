"""Who paid what, and who owes whom."""

import json


def load(path):
    with open(path, encoding="utf-8") as file:
        return json.load(file)


def split(cents, people):
    return dict.fromkeys(people, round(cents / len(people)))


def parse_amount(text):
    return int(float(text) * 100)
