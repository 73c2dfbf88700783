from dataclasses import dataclass


@dataclass
class Item:
    text: str
