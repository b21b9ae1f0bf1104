version: 1
name: rows
description: The sum of each row
params:
  rows: {value: 5, help: How many sums there are}
  columns: 70
  fault: 0
seed: 7
dynamicity: {columns: static}
inputs:
  x: {type: bf16, shape: [rows, columns], generator: normal 1 2}
outputs:
  y: {type: f32, shape: [rows], terms: columns}
reference:
  source: rows.hip
  entry: sum_reference
  block: [64]
  grid: [ceil(rows / 64)]
  args: [x, y, rows, columns]
kernel:
  source: rows.hip
  entry: sum
  block: [64]
  grid: [rows]
  args: [x, y, columns, fault]
  requires:
    rows < 100: there are too many rows
flops: rows * columns
