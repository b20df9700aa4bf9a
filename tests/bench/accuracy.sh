# shellcheck shell=bash
# How near a timer comes to the truth. Each process calibrates anew, so the worst of five counts.
. "$(dirname "$0")/lib.sh"

compile accuracy
for _ in {1..5}; do
    CTR_KEEP=1 accuracy >>errors
    ctr-get -f "$CTR_DIR" bench.empty:p50 >>medians
    rm "$CTR_DIR"/ctr.*
done
target "a 100 ms span differs from CLOCK_MONOTONIC by" "$(sort -g errors | tail -n 1)" '<=' 0.5 %
target "the median empty span" "$(sort -g medians | tail -n 1)" '<=' 5 ns
