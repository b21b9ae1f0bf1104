description: One kernel held against another, in place of the reference
extends: matmul
baseline: naive
