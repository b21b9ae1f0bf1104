"""hiplens runs this with a folder that holds the inputs and params.json, and reads y.npy back."""

import json
import sys
from pathlib import Path

import numpy as np

folder = Path(sys.argv[1])
axis = json.loads((folder / "params.json").read_text())["axis"]
x = np.load(folder / "x.npy")
powers = np.exp(x - x.max(axis, keepdims=True))
np.save(folder / "y.npy", powers / powers.sum(axis, keepdims=True))
