"""What scripts can rely on in a build of hiplens: options, exit statuses, keys and names.

Run as a program, this records the build that HIPLENS names, and the results that it stores:

    HIPLENS=/path/to/released/hiplens PYTHONPATH=tests python3 tests/released/interface.py COMMIT
"""

import csv
import json
import re
import shlex
import shutil
import sys
import tempfile
import xml.etree.ElementTree
from pathlib import Path

from support import hiplens

HERE = Path(__file__).resolve().parent
DEVICE = "--device emu:gfx90a"
# Later lines read the files that earlier ones write.
SCRIPT = [
    f"run verdicts.yaml {DEVICE} --json --resume results.jsonl --csv out.csv --junit out.xml",
    f"run rows.yaml {DEVICE} --json --no-timing --repeat 2 --shard 0/1 --dump dump --timeout 99",
    f"run verdicts.yaml {DEVICE} --json --no-timing --case fault=0 --set fault=2 --trace",
    f"run verdicts.yaml {DEVICE} --json --case rows=100",
    f"audit rows.yaml {DEVICE} --json --set fault=1",
    f"shrink rows.yaml {DEVICE} --json --set fault=1 --set columns=3 --budget 99 --save small.yaml",
    f"tune rows.yaml {DEVICE} --json",
    "report results.jsonl --json --baseline results.jsonl --max-slowdown 5",
    "compile rows.yaml --arch gfx90a --assembly --json",
    "check verdicts.yaml small.yaml --json",
    "check missing.yaml --json",
    "list verdicts.yaml --cases --json",
    "devices --json",
    "import calls.txt",
    "new rows.hip --kernel sum --save draft.yaml",
    "run --no-such-option",
]


def keys(value, path=""):
    """Each path into a JSON value, with the type at its end. Files' names are left out."""
    if isinstance(value, dict):
        names = [name for name in value if "/" not in name]
        return {key for name in names for key in keys(value[name], f"{path}.{name}")}
    if isinstance(value, list):
        return {key for item in value for key in keys(item, f"{path}[]")}
    # A number that is not finite is written as a string.
    number = type(value) in (int, float) or value in ("nan", "inf", "-inf")
    return {f"{path}: {'number' if number else type(value).__name__}"}


def facts_of_line(line, folder):
    done = hiplens(*shlex.split(line), status=None, cwd=folder)
    facts = {f"exit {done.returncode}"}
    for text in done.stdout.splitlines() if "--json" in line else []:
        result = json.loads(text)
        facts |= keys(result)
        if line.startswith("run"):
            facts.add(f"{result['case']} is {result['verdict']}")
    return facts


def config_keys(schema):
    """The name of every property in a JSON Schema."""
    if isinstance(schema, list):
        return {key for item in schema for key in config_keys(item)}
    if not isinstance(schema, dict):
        return set()
    return set(schema.get("properties", {})) | config_keys(list(schema.values()))


def observe(folder):
    """Runs the script in a copy of the project. Returns sets of facts, by what showed them."""
    shutil.copytree(HERE / "project", folder)
    facts = {line: facts_of_line(line, folder) for line in SCRIPT}
    for command in re.findall(r"^hiplens ([a-z]+)", hiplens("--help").stdout, re.MULTILINE):
        text = hiplens(command, "--help").stdout
        facts[f"options of {command}"] = set(re.findall(r"^  (--[a-z-]+)", text, re.MULTILINE))
    with open(folder / "out.csv", newline="") as file:
        facts["CSV columns"] = {f"{i} {name}" for i, name in enumerate(next(csv.reader(file)))}
    nodes = xml.etree.ElementTree.parse(folder / "out.xml").iter()
    facts["JUnit"] = {f"{node.tag} {name}" for node in nodes for name in ["", *node.attrib]}
    facts["dumped files"] = {path.name for path in (folder / "dump").iterdir()}
    facts["config keys"] = config_keys(json.loads(hiplens("schema").stdout))
    shipped = hiplens("list", "--json", cwd=folder / "dump").stdout.splitlines()
    facts["shipped configs"] = {json.loads(line)["name"] for line in shipped}
    return facts


if __name__ == "__main__":
    project = Path(tempfile.gettempdir(), "project")
    found = {source: sorted(facts) for source, facts in observe(project).items()}
    (HERE / f"{sys.argv[1]}.json").write_text(json.dumps(found, indent=0) + "\n")
    shutil.copy(project / "results.jsonl", HERE / f"{sys.argv[1]}.jsonl")
    shutil.rmtree(project)
