import json
from pathlib import Path

from .item import Item


def load(path):
    if not Path(path).exists():
        return []
    return [Item(entry["text"]) for entry in json.loads(Path(path).read_text())]


def save(path, items):
    Path(path).write_text(json.dumps([{"text": item.text} for item in items]))
