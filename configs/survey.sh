#!/bin/sh
# Runs the shipped configs and the broken kernels on this machine's GPU, and prints a report:
#
#     sh survey.sh [NAME...] >report.txt
#
# With names, it runs only those configs and no broken kernels. HIPLENS_DEVICE chooses another GPU.
set -eu

hiplens=${HIPLENS:-hiplens}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
status=0

# Prints the cases that did not pass, and the count of each verdict.
section() {
    printf '\n== %s\n' "$1"
    shift
    "$hiplens" run "$@" >out 2>&1 || status=1
    awk '/^[^ ]/ { weak = 0 } /^  weak pass:/ { weak = 1 } !weak' out | grep -v '^PASS' || cat out
}

"$hiplens" --version
uname -srm
"$hiplens" devices
if [ $# -gt 0 ]; then
    section "Configs" --no-timing --kernel all "$@"
    exit "$status"
fi

names=$("$hiplens" list | cut -d ' ' -f 1)
# shellcheck disable=SC2046 # shipped names have no spaces
section "Shipped configs, which should pass" --no-timing $(echo "$names" | grep -v '^bugs/\|^examples/')
section "Every kernel of matmul and conv" --no-timing --kernel all matmul conv
section "Repaired kernels, which should pass" --no-timing --set fixed=true bugs
printf '\n== Times\n'
"$hiplens" run matmul --set m=4096 --set n=4096 --set k=4096 2>&1 || status=1
"$hiplens" run binary --set 'shape=[16384, 4096]' 2>&1 || status=1
printf '\n== Broken kernels, most of which should fail\n'
"$hiplens" run --no-timing bugs 2>&1 | grep '^[A-Z]' || true
exit "$status"
