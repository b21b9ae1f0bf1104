extends: rows.yaml
cases:
  - {fault: 0}
  - {fault: 1}
  - {fault: 3}
  - {rows: 100}
  - {kernel.defines.BROKEN: 1}
