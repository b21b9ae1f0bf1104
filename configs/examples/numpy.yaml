description: A reference in NumPy; it needs a python3 that has it
extends: softmax
reference:
  command: [python3, softmax.py]
