"""What came of one case: the JSON result of hiplens-results(5), with the tensors beside it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Verdict = Literal["pass", "fail", "fault", "unsupported"]


@dataclass(frozen=True)
class Finding:
    kind: str  # as hiplens-findings(7) names it
    message: str
    tensor: str | None
    file: str | None
    line: int | None


@dataclass(frozen=True, eq=False)
class Output:
    type: str
    mismatches: int
    got: NDArray[np.float64] = field(repr=False)
    want: NDArray[np.float64] = field(repr=False)


@dataclass(frozen=True, eq=False)
class Result:
    """It is true only for a pass, and prints as `hiplens run` reports it."""

    verdict: Verdict
    findings: list[Finding]
    outputs: dict[str, Output]
    inputs: dict[str, NDArray[np.float64]] = field(repr=False)
    report: str = field(repr=False)
    record: dict[str, Any] = field(repr=False)

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __str__(self) -> str:
        return self.report

    def assert_passed(self) -> None:
        __tracebackhide__ = True
        if not self:
            raise AssertionError(self.report)


def read(record: dict[str, Any], dump: Path, report: str) -> Result:
    tensors = {path.stem: np.load(path) for path in sorted(dump.glob("*.npy"))}
    others = {own["name"] for own in record["outputs"] + record.get("intermediates", [])}
    return Result(
        verdict=record["verdict"],
        findings=[
            Finding(
                own["kind"], own["message"], own.get("tensor"), own.get("file"), own.get("line")
            )
            for own in record["findings"]
        ],
        outputs={
            own["name"]: Output(
                type=own["type"],
                mismatches=own["mismatches"],
                got=tensors[own["name"]],
                want=tensors[own["name"] + ".expected"],
            )
            for own in record["outputs"]
        },
        inputs={name: own for name, own in tensors.items() if name.split(".")[0] not in others},
        report=report,
        record=record,
    )
