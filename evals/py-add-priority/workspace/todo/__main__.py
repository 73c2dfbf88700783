import argparse

from .item import Item
from .store import load, save

parser = argparse.ArgumentParser(prog="todo")
parser.add_argument("file")
commands = parser.add_subparsers(dest="command", required=True)
add = commands.add_parser("add")
add.add_argument("text")
commands.add_parser("list")
args = parser.parse_args()

items = load(args.file)
if args.command == "add":
    save(args.file, [*items, Item(args.text)])
else:
    for item in items:
        print(item.text)
