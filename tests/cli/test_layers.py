"""The rules of src/README.md that a search can hold."""

import re

from support import ROOT

SOURCES = sorted((ROOT / "src").glob("**/*.[ch]"))


def test_a_folder_includes_only_those_above_it():
    order = re.findall(r"^\| `(\w+)` \|", (ROOT / "src/README.md").read_text(), re.M)
    for path in SOURCES:
        own = path.relative_to(ROOT / "src").parts[0]
        used = set(re.findall(r'^#include "(\w+)/', path.read_text(), re.M)) & set(order)
        allowed = set(order[: order.index(own)]) - {"worker"} | {own}
        assert used <= allowed, path
