description: Self, cross, grouped and decoding attention, with and without the causal mask
extends: attention
cases:
  - {queries: 64}
  - {queries: 19, keys: 50}
  - {queries: 50, keys: 19}
  - {batch: 1, heads: 6, kv_heads: 2, queries: 33}
  - {queries: 1, keys: 200, head_dim: 128}
sweep:
  causal: [false, true]
