description: The k best experts of each token and their weights, as in a mixture of experts
params:
  tokens: {value: 37, size: true, min: 1, help: Tokens}
  experts: {value: 72, size: true, min: 1, help: Experts}
  k: {value: "min(4, experts)", size: true, min: 1, help: The experts chosen for each token}
  scoring: {value: softmax, choices: [softmax, sigmoid], help: What turns logits into weights}
  renormalize: {value: false, help: Scale each token's k weights so that they sum to 1}
  type: {value: f16, help: The format of the logits}
  out_type: {value: "type == f64 ? f64 : f32", help: The format of the weights}
let:
  summed: "renormalize ? k : scoring == 'softmax' ? experts : 0"
requires:
  is_float(type) && is_signed(type) && is_float(out_type) && is_signed(out_type):
    routing needs signed floating-point types, not ${type} and ${out_type}
  k <= experts: k is ${k}, but there are only ${experts} experts
inputs:
  logits: {type: type, shape: [tokens, experts], axes: [token, expert], generator: normal 0 2}
outputs:
  ids: {type: i32, shape: [tokens, k], axes: [token, choice]}
  # The terms are the sum of the scores, plus a few roundings before and after it.
  weights: {type: out_type, shape: [tokens, k], axes: [token, choice], terms: summed + 4}
flops: tokens * experts * (k + 3)
reference:
  source: reference.hip
  entry: topk_routing_reference
  block: [64]
  grid: [ceil(tokens / 64)]
  args: [logits, ids, weights, weights.magnitude, tokens, experts, k, scoring == 'sigmoid',
         renormalize, 1 / sqrt(summed + 4)]
  slices: {tokens: {logits: experts, ids: k, weights: k}}
kernel:
  source: topk_routing.hip
  entry: topk_routing<hiplens::${type}, hiplens::${out_type}>
  compute: "type == f64 ? f64 : f32"
  requires:
    k <= 8192: it keeps the chosen experts in shared memory
    logits.strides == [experts, 1] && ids.strides == [k, 1] && weights.strides == [k, 1]:
      it needs row-major tensors with no padding
  block: [device.wave]
  grid: [tokens]
  shared: 4 * k
  args: [logits, ids, weights, experts, k, scoring == 'sigmoid', renormalize]
