from dataclasses import dataclass

PRIORITIES = ["high", "normal", "low"]


@dataclass
class Item:
    text: str
    priority: str = "normal"
