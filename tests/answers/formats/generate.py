"""Rewrites the stored answers of ml_dtypes for the narrow floats: NAME.txt in this folder.

    pip install numpy ml_dtypes
    python3 tests/answers/formats/generate.py

A line has a code and its value. If the next code is finite and of the same sign, three codes
follow: those of the float just short of their midpoint, of the midpoint, and of the float just past
it. A 16-bit format has 65,536 lines, so only their SHA-256 is stored, in NAME.sha256.
"""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import ml_dtypes
import numpy as np

FORMATS = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2FNUZ": ml_dtypes.float8_e5m2fnuz,
    "f8E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
    "f8E8M0FNU": ml_dtypes.float8_e8m0fnu,
    "f6E3M2FN": ml_dtypes.float6_e3m2fn,
    "f6E2M3FN": ml_dtypes.float6_e2m3fn,
    "f4E2M1FN": ml_dtypes.float4_e2m1fn,
}


def lines(dtype: type) -> Iterator[str]:
    storage = np.dtype(f"u{np.dtype(dtype).itemsize}")
    codes = np.arange(1 << ml_dtypes.finfo(dtype).bits).astype(storage)
    with np.errstate(invalid="ignore"):
        values = codes.view(dtype).astype(np.float64)
    for code, (value, following) in enumerate(zip(values, [*values[1:], np.nan], strict=True)):
        words = [f"{code:02x}", f"{value:.17g}"]
        if np.isfinite(following) and abs(following) > abs(value):
            middle = np.float32((value + following) / 2)
            near = [np.nextafter(middle, np.float32(end)) for end in (value, middle, following)]
            words += [f"{rounded:02x}" for rounded in np.array(near).astype(dtype).view(storage)]
        yield " ".join(words) + "\n"


def main() -> None:
    for name, dtype in FORMATS.items():
        text = "".join(lines(dtype))
        if np.dtype(dtype).itemsize == 1:
            Path(__file__).with_name(f"{name}.txt").write_text(text)
        else:
            digest = hashlib.sha256(text.encode()).hexdigest()
            Path(__file__).with_name(f"{name}.sha256").write_text(digest + "\n")


if __name__ == "__main__":
    main()
