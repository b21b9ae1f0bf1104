"""Compiled code is reused only while it is right, and a broken cache costs only time."""

import os

import pytest
from kernel_files import sevens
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


def test_cache_that_cannot_be_written(tmp_path, cache):
    write(cache, "a file where the folder should be")
    assert verdict(sevens(tmp_path), cache) == "pass"


def test_cache_is_bounded(tmp_path, cache):
    assert verdict(sevens(tmp_path), cache, HIPLENS_CACHE_MIB="0") == "pass"
    assert not entries(cache)
