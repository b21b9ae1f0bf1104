"""Compiled code is reused only while it is right, and a broken cache costs only time."""

import os

import pytest
from kernel_files import echo, sevens
from support import run_one, write


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


def verdict(config, cache, **settings):
    environment = os.environ | {"XDG_CACHE_HOME": str(cache)} | settings
    return run_one(config, status=None, env=environment)["verdict"]


def entries(cache):
    return {path: path.stat().st_ctime_ns for path in cache.glob("hiplens/code/*/*")}


def test_reuse_damage_and_headers(tmp_path, cache):
    header = write(tmp_path / "value.h", "if (0) return;")
    config = sevens(tmp_path, '#include "value.h"\n')
    assert verdict(config, cache) == "pass"
    stored = {path: path.read_bytes() for path in entries(cache)}
    assert stored

    for damage in (lambda good: good[: len(good) // 2], lambda good: good[:-9] + b"corrupted"):
        for path, good in stored.items():
            path.write_bytes(damage(good))
        assert verdict(config, cache) == "pass"
        assert any(path.read_bytes() != damage(good) for path, good in stored.items())

    # The same size and the same time: only the contents tell.
    before = header.stat()
    write(header, "if (1) return;")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert verdict(config, cache) == "fail"


@pytest.mark.parametrize("way", ["-isystem", "-include", "shadowed", "relative", "CPATH"])
def test_a_header_is_followed_however_it_is_found(tmp_path, way):
    def header(folder, stops):
        return write(tmp_path / folder / "stop.h", f"#pragma once\nconstexpr int stop = {stops};\n")

    def outcome(folder):
        environment = os.environ | ({"CPATH": str(tmp_path / folder)} if way == "CPATH" else {})
        return run_one(config, status=None, env=environment, cwd=tmp_path / folder)["verdict"]

    first = header("a", 0)
    options = {
        "-isystem": {"flags": ["-isystem", str(first.parent)]},
        "-include": {"flags": ["-include", str(first)]},
        "shadowed": {"include": ["a"]},
        "relative": {"flags": ["-I."]},
        "CPATH": {},
    }[way]
    source = "" if way == "-include" else '#include "stop.h"\n'
    source += "__global__ void echo(double *y) { *y = 7 + stop; }"
    config = echo(tmp_path, source, [7], ["y"], **options)
    assert outcome("a") == "pass"
    folder = {"shadowed": ".", "relative": "b", "CPATH": "b"}.get(way, "a")
    header(folder, 1)
    assert outcome(folder) == "fail"


def test_cache_that_cannot_be_written(tmp_path, cache):
    write(cache, "a file where the folder should be")
    assert verdict(sevens(tmp_path), cache) == "pass"


def test_cache_is_bounded(tmp_path, cache):
    assert verdict(sevens(tmp_path), cache, HIPLENS_CACHE_MIB="0") == "pass"
    assert not entries(cache)
