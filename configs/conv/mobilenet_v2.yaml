description: Layers of MobileNetV2, on one image; all but the projection end in a bias and ReLU6
extends: conv
params: {n: 1, elementwise: bias_clamp, hi: 6}
cases:
  - {name: expand, c: 64, k: 384, image: [14, 14], filter: [1, 1]}
  - {name: depthwise, g: 384, c: 1, k: 1, image: [14, 14], pad_left: [1, 1]}
  - {name: depthwise_stride2, g: 576, c: 1, k: 1, image: [14, 14], strides: [2, 2], pad_left: [1, 1]}
  - {name: project, c: 384, k: 64, image: [14, 14], filter: [1, 1], elementwise: bias}
