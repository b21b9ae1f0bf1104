"""Scripts, kernels, configs and results that worked with a released hiplens work with this one."""

import json

import pytest
from released import interface
from support import hiplens

RELEASES = sorted(path.stem for path in interface.HERE.glob("*.jsonl"))


@pytest.mark.emu
def test_no_option_status_key_or_name_is_lost(tmp_path):
    today = interface.observe(tmp_path / "project")
    # This key is optional, and shrink's answer has no experiment left to suggest.
    (shrink,) = (line for line in interface.SCRIPT if line.startswith("shrink"))
    today[shrink].add(".findings[].next: str")
    assert RELEASES
    for release in RELEASES:
        then = json.loads((interface.HERE / f"{release}.json").read_text())
        lost = {source: set(facts) - today.get(source, set()) for source, facts in then.items()}
        assert {source: facts for source, facts in lost.items() if facts} == {}


@pytest.mark.parametrize("release", RELEASES)
def test_stored_results_are_read_back_whole(release):
    path = interface.HERE / f"{release}.jsonl"
    stored = [json.loads(line) for line in path.read_text().splitlines()]
    verdicts = [result["verdict"] for result in stored]
    assert verdicts == ["pass", "fail", "fault", "unsupported", "error"]
    read = hiplens("report", path, "--json", status=1).stdout.splitlines()
    # They were recorded in another folder.
    moved = {"config": str(interface.HERE / "project/verdicts.yaml")}
    assert [json.loads(line) for line in read] == [result | moved for result in stored]
    shown = hiplens("report", path, status=1)
    for result in stored:
        assert result["case"] in shown.stdout + shown.stderr
        assert result.get("details", "") in shown.stdout + shown.stderr
