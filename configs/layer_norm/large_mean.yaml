description: A mean far from zero, which defeats a variance taken as mean(x^2) - mean(x)^2
extends: layer_norm
params: {shape: [33, 64], type: f32}
inputs:
  x: {generator: normal 1000 1}
