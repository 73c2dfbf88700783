import json
from pathlib import Path

from .item import Item


def load(path):
    if not Path(path).exists():
        return []
    return [Item(**entry) for entry in json.loads(Path(path).read_text())]


def save(path, items):
    Path(path).write_text(json.dumps([vars(item) for item in items]))
