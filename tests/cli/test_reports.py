"""Results for CI and clusters: CSV, JUnit, shards, resuming and baselines."""

import csv
import json
import os
import subprocess
from xml.etree import ElementTree

import pytest
from support import HIPLENS, ROOT, hiplens, run, sets, write

NAME = '=cmd() <b>&"x"'


@pytest.fixture
def sweep(tmp_path):
    return write(tmp_path / "sweep.yaml", "extends: matmul\nsweep: {m: [1, 2, 3, 4, 5]}\n")


def save(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def test_csv_and_junit_keep_text_as_text(tmp_path):
    config = write(
        tmp_path / "a.yaml",
        f"""
        name: '{NAME}'
        extends: bugs/last-column
        cases: [{{fixed: true}}, {{fixed: false}}, {{m: -1}}]
        """,
    )
    table, xml = tmp_path / "r.csv", tmp_path / "r.xml"
    results = run(config, "--csv", table, "--junit", xml, status=1)
    rows = list(csv.DictReader(table.open(newline="")))
    assert [(row["verdict"], row["mismatches"]) for row in rows] == [
        ("pass", "0"),
        ("fail", "130"),
        ("error", "0"),
    ]
    assert rows[0]["name"] == "'" + NAME
    suite = ElementTree.parse(xml).find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert suite[1].get("classname") == NAME and "c[0, 256]" in suite[1].find("failure").text

    again = tmp_path / "again.xml"
    text = hiplens("report", save(tmp_path / "r.jsonl", results), "--junit", again, status=1).stdout
    assert again.read_text() == xml.read_text()
    assert "130 of 33,410 wrong" in text and "3 cases: 1 pass, 1 fail, 1 error" in text


def test_an_unwritable_report_is_refused_before_running(sweep):
    done = hiplens("run", sweep, "--junit", "/nonexistent/r.xml", status=2)
    assert done.stdout == "" and "cannot write" in done.stderr


def test_the_array_script_shards_a_sweep_and_report_names_gaps(sweep, tmp_path):
    for task in range(3):
        variables = {"SLURM_ARRAY_TASK_ID": str(task), "SLURM_ARRAY_TASK_COUNT": "3"}
        command = ["sh", ROOT / "configs/cluster/sweep.sh", tmp_path / "out", sweep, "--no-timing"]
        subprocess.run(command, env={**os.environ, **variables, "HIPLENS": HIPLENS}, check=True)
    shards = sorted((tmp_path / "out").iterdir())
    merged = hiplens("report", *shards, shards[0], "--json").stdout.splitlines()
    assert [json.loads(line)["params"]["m"] for line in merged] == [1, 4, 2, 5, 3]
    shards[0].write_text(shards[0].read_text()[:-20])
    complaints = hiplens("report", shards[0], shards[2], status=2).stderr
    assert "shard 0/3 has only 1 of its 2 cases" in complaints
    assert "shard 1/3 is missing" in complaints


def test_resuming_redoes_only_what_is_missing_or_changed(sweep, tmp_path):
    journal = tmp_path / "journal.jsonl"
    first = run(sweep, "--resume", journal)
    lines = journal.read_text().splitlines(keepends=True)
    journal.write_text("".join(lines[:3]) + lines[3][:50])
    second = run(sweep, "--resume", journal)
    assert second[:3] == first[:3] and second[3]["seconds"] != first[3]["seconds"]
    assert list(map(json.loads, journal.read_text().splitlines())) == second
    assert [r["params"]["n"] for r in run(sweep, "--resume", journal, *sets(n=3))] == [3] * 5


def test_resuming_leaves_a_foreign_file_alone(sweep):
    before = sweep.read_text()
    assert "sweep.yaml:1" in hiplens("run", sweep, "--resume", sweep, status=2).stderr
    assert sweep.read_text() == before


@pytest.mark.emu
def test_cases_are_spread_over_devices(sweep):
    results = run(sweep, "--device", "emu:gfx90a,emu:gfx1100")
    assert sorted(result["params"]["m"] for result in results) == [1, 2, 3, 4, 5]
    assert {result["device"] for result in results} == {"emu:gfx90a", "emu:gfx1100"}


def timed(case, median, spread=0.01, samples=50):
    timing = {"median_us": median, "spread": spread, "samples": samples}
    return {"schema": 1, "name": "x", "case": case, "verdict": "pass", "timing": timing}


def test_a_baseline_tells_change_from_noise(tmp_path):
    after = {
        "same": timed("a", 101),
        "faster": timed("b", 90),
        "slower": timed("c", 108),
        "ambiguous": timed("d", 108, spread=0.2),
        "new": timed("e", 1),
    }
    old = save(tmp_path / "old.jsonl", [timed(case, 100) for case in "abcd"])
    new = save(tmp_path / "new.jsonl", after.values())
    lines = hiplens("report", new, "--baseline", old, "--json").stdout.splitlines()
    assert [json.loads(line)["baseline"]["change"] for line in lines] == list(after)
    hiplens("report", new, "--baseline", old, "--max-slowdown", 10)
    text = hiplens("report", new, "--baseline", old, "--max-slowdown", 5, status=1).stdout
    assert "100 us to 108 us (+8.0%)" in text


def test_results_of_a_newer_schema_are_refused(tmp_path):
    path = save(tmp_path / "r.jsonl", [{**timed("a", 1), "schema": 2}])
    assert "r.jsonl:1: this result has schema 2" in hiplens("report", path, status=2).stderr
