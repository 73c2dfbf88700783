import argparse

from .item import PRIORITIES, Item
from .store import load, save

parser = argparse.ArgumentParser(prog="todo")
parser.add_argument("file")
commands = parser.add_subparsers(dest="command", required=True)
add = commands.add_parser("add")
add.add_argument("text")
add.add_argument("--priority", choices=PRIORITIES, default="normal")
commands.add_parser("list")
args = parser.parse_args()

items = load(args.file)
if args.command == "add":
    save(args.file, [*items, Item(args.text, args.priority)])
else:
    for item in sorted(items, key=lambda item: PRIORITIES.index(item.priority)):
        print(f"[{item.priority}] {item.text}")
