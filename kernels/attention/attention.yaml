description: o = softmax(scale q k^T) v, for each head of each sample
params:
  batch: {value: 2, help: Samples}
  heads: {value: 2, help: Heads of q and o}
  kv_heads: {value: heads, help: "Heads of k and v, each shared by heads / kv_heads neighbours"}
  queries: {value: 37, help: The length of the sequence in q and o}
  keys: {value: queries, help: The length of the sequence in k and v}
  head_dim: {value: 64, help: The length of each vector}
  causal: {value: false, help: Each query sees only the keys up to its own position}
  causal_alignment:
    value: top_left
    choices: [top_left, bottom_right]
    help: Whether the first query is at the first key, or the last query at the last key
  scale: {value: 1 / sqrt(head_dim), help: Multiplies the scores}
  type: {value: f16, help: The format of every tensor}
  weight_type:
    value: "type == f64 ? f64 : f32"
    help: What a kernel may round the weights to before they meet v, as matrix units need
let:
  problem: [heads, kv_heads, queries, keys, head_dim, causal]
  first_query_position: "causal_alignment == 'bottom_right' ? keys - queries : 0"
  diagonal: min(queries, keys)
  pairs: >-
    !causal ? queries * keys : diagonal * (diagonal + 1) / 2 +
    (causal_alignment == 'bottom_right' ? (keys - diagonal) * queries : (queries - diagonal) * keys)
  # The unit roundoff of 16-bit softmax weights, as a multiple of f32's; 0 for wider weights.
  coarseness: "weight_type == f16 ? pow(2, 13) : weight_type == bf16 ? pow(2, 16) : 0"
requires:
  is_float(type) && is_signed(type): attention needs a signed floating-point type, not ${type}
  heads % kv_heads == 0: ${heads} heads cannot be shared evenly among kv_heads = ${kv_heads}
  "type == f64 ? weight_type == f64 : weight_type in [f32, f16, bf16]":
    weight_type is f64 where type is, and otherwise f32, f16 or bf16
inputs:
  q:
    type: type
    shape: [batch, heads, queries, head_dim]
    axes: [batch, head, query, dim]
    generator: normal 0 1
  k:
    type: type
    shape: [batch, kv_heads, keys, head_dim]
    axes: [batch, head, key, dim]
    generator: normal 0 1
  v:
    type: type
    shape: [batch, kv_heads, keys, head_dim]
    axes: [batch, head, key, dim]
    generator: normal 0 1
outputs:
  o:
    type: type
    shape: [batch, heads, queries, head_dim]
    axes: [batch, head, query, dim]
    terms: keys + head_dim + 4
    # The magnitude already counts the rounding of 16-bit weights, as `coarseness` f32 roundings.
    temporaries: "coarseness > 0 ? 0 : 3"
flops: 4 * batch * heads * head_dim * pairs
reference:
  source: reference.hip
  entry: attention_reference
  block: [64]
  grid: [ceil(batch * heads * queries / 64)]
  args: [q, k, v, o, o.magnitude, batch, "problem + [first_query_position]", scale, coarseness]
  slices:
    batch:
      q: heads * queries * head_dim
      k: kv_heads * keys * head_dim
      v: kv_heads * keys * head_dim
      o: heads * queries * head_dim
kernel:
  source: attention.hip
  entry: attention<hiplens::${type}, hiplens::${weight_type}, ${head_dim}>
  compute: "type == f64 ? f64 : f32"
  requires:
    bits(type) >= 8: it does not unpack ${type}
    head_dim * bits(type) <= 7168: tiles of q, k and v this long do not fit in shared memory
    ? q.strides == strides(q.shape) && k.strides == strides(k.shape) && v.strides == k.strides
      && o.strides == q.strides
    : it needs row-major tensors with no padding
  block: [16, 16]
  grid: [batch * heads * ceil(queries / 16)]
  args: [q, k, v, o, "problem + [first_query_position]", scale]
