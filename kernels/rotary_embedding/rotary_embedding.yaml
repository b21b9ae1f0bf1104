description: Rotates pairs of each head's elements by angles that depend on the token's position
params:
  tokens: {value: 19, size: true, min: 1, help: Tokens}
  heads: {value: 4, size: true, min: 1, help: Heads of each token}
  head_dim: {value: 64, size: true, min: 2, help: The length of each vector}
  rotary_dim:
    value: head_dim - head_dim % 2
    help: The leading elements that are rotated; the rest are copied
  interleaved:
    value: false
    help: Pair neighbours (GPT-J), and not element i with i + rotary_dim / 2 (GPT-NeoX, Llama)
  max_position: {value: 128, size: true, min: 1, help: The rows of the tables}
  base: {value: 10000, help: "Pair i turns by position * base^(-2 i / rotary_dim)"}
  type: {value: f16, help: The format of x and y}
  table_type: {value: "type == f64 ? f64 : f32", help: The format of the tables}
let:
  pairs: floor(rotary_dim / 2)
  count: tokens * heads * head_dim
requires:
  is_float(type) && is_signed(type) && is_float(table_type) && is_signed(table_type):
    a rotation needs signed floating-point types, not ${type} and ${table_type}
  rotary_dim % 2 == 0 && rotary_dim >= 2 && rotary_dim <= head_dim:
    rotary_dim is ${rotary_dim}, but must be even and from 2 to head_dim, ${head_dim}
  base > 0: base is ${base}, but must be positive
inputs:
  x: {type: type, shape: [tokens, heads, head_dim], axes: [token, head, dim], generator: normal 0 1}
  positions: {type: i32, shape: [tokens], axes: [token], generator: "integers 0 ${max_position}"}
  cos_table:
    type: table_type
    shape: [max_position, pairs]
    axes: [position, pair]
    generator: expr cos(i0 * pow(base, -i1 / pairs))
  sin_table:
    type: table_type
    shape: [max_position, pairs]
    axes: [position, pair]
    generator: expr sin(i0 * pow(base, -i1 / pairs))
outputs:
  y: {type: type, shape: [tokens, heads, head_dim], axes: [token, head, dim], terms: 2}
flops: 3 * tokens * heads * rotary_dim
reference:
  source: reference.hip
  entry: rotary_embedding_reference
  block: [64]
  grid: [ceil(tokens * heads / 64)]
  args: [x, positions, cos_table, sin_table, y, y.magnitude, tokens, heads, head_dim, pairs,
         interleaved, max_position]
  slices:
    tokens: {x: heads * head_dim, positions: 1, y: heads * head_dim}
kernel:
  source: rotary_embedding.hip
  entry: rotary_embedding<hiplens::${type}, hiplens::${table_type}>
  compute: "type == f64 ? f64 : f32"
  requires:
    ? x.strides == strides(x.shape) && y.strides == x.strides && positions.strides == [1] &&
      cos_table.strides == [pairs, 1] && sin_table.strides == [pairs, 1]
    : it needs row-major tensors with no padding
  block: [256]
  grid: [ceil(count / 256)]
  args: [x, positions, cos_table, sin_table, y, count, heads, head_dim, pairs, interleaved]
