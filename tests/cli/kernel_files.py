"""Writes a kernel and a config whose one output, `y`, is held to given values."""

import numpy as np
import yaml
from support import write


def echo(folder, source, want, args, top=None, **kernel):
    """A config that launches one thread of `echo`, which should leave `want` in `double *y`."""
    write(folder / "echo.hip", source)
    np.save(folder / "want.npy", np.array(want, dtype=np.float64))
    output = {"type": "f64", "shape": [len(want)], "expected": "want.npy", "tolerance": "exact"}
    launch = {"source": "echo.hip", "entry": "echo", "block": [1], "grid": [1], "args": args}
    config = {"outputs": {"y": output}, "kernel": launch | kernel} | (top or {})
    return write(folder / "echo.yaml", yaml.safe_dump(config, sort_keys=False))


def sevens(folder, body="", args=("y",), **options):
    """A right kernel, unless `body` spoils it."""
    source = f"""
        #include <hip/hip_runtime.h>
        __global__ void echo(double *y)
        {{
            {body}
            *y = 7;
        }}
        """
    return echo(folder, source, [7], list(args), **options)
