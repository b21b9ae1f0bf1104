description: The plain case, NCHW by OIHW with stride 1, unpadded and unflipped
extends: conv
params: {n: 2, k: 5, c: 3, image: [12, 17], filter: [3, 3], layout: NGCHW_GKCYX, type: f32}
