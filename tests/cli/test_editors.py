"""What shells and editors are given: completions and the JSON Schema."""

import json

import jsonschema
import pytest
import yaml
from support import ROOT, hiplens, write


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("hiplens sh", {"shrink"}),
        ("hiplens run --s", {"--set", "--shard"}),
        ("hiplens run matmul/l", {"matmul/large", "matmul/layouts"}),
        ("hiplens run my", {"my kernel.yaml"}),
        ("hiplens run --json matmul --set ld", {"lda=", "ldb=", "ldc="}),
        ("hiplens run matmul --set type=b", {"type=bf16"}),
        ("hiplens run matmul --set=a.generator=uni", {"--set=a.generator=uniform"}),
        ("hiplens run --timeout 3 'my kernel.yaml' --set un", {"unroll="}),
        ("hiplens matmul --kernel na", {"naive"}),
        ("hiplens new x.hip --op soft", {"softmax"}),
        ("hiplens run nothing --set ", set()),
    ],
)
def test_completion(tmp_path, line, expected):
    write(tmp_path / "my kernel.yaml", "extends: binary\nparams: {unroll: {value: 2}}\n")
    write(tmp_path / "my.txt", "")
    assert set(hiplens("complete", "--", line, cwd=tmp_path).stdout.splitlines()) == expected


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(hiplens("schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def test_the_schema_takes_every_shipped_config(validator):
    paths = [*ROOT.glob("kernels/*/*.yaml"), *ROOT.glob("configs/**/*.yaml")]
    assert len(paths) > 50
    for path in paths:
        for document in yaml.safe_load_all(path.read_text()):
            validator.validate(document)


@pytest.mark.parametrize(
    "text",
    [
        "parms: {}",
        "kernel: {steps: [{gird: 1}]}",
        "inputs: {a: {tolerance: exact}}",
        "outputs: {c: {tolerance: loose}}",
        "params: {m: {valeu: 1}}",
        "cases: 3",
    ],
)
def test_the_schema_refuses_what_hiplens_refuses(validator, tmp_path, text):
    assert not validator.is_valid(yaml.safe_load(text))
    hiplens("check", write(tmp_path / "c.yaml", f"extends: matmul\n{text}\n"), status=2)
