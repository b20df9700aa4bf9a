#!/usr/bin/env bats
# The gate as a maintainer uses it: two regressions that add no call must each break a limit.
# shellcheck disable=SC2154

load helpers
load profile

setup() {
    common_setup
    use_library blocks
    use_heap_library
}

# measure NAME FLAG...: builds the program in a directory of that name, and saves NAME.json.
measure() {
    mkdir "$1"
    build "$CC" "$1/app" "$SOURCE/tests/programs/regressed.c" -D_GNU_SOURCE "${@:2}"
    prints 500 ctr-run --allocations --save "$1.json" -- "$1/app"
}

# caught NAME FUNCTION: a limit on the total breaks, and so does one on each function. The report's
# first line names the function.
caught() {
    local subject
    for subject in "sum($1)" "$1"; do
        run -1 --separate-stderr ctr-diff --limit "$subject<=+5%" before.json after.json
        contains "${stderr_lines[0]}" "function=\"$2\""
    done
}

@test "needless reallocs break a limit on allocations, in the function that makes them" {
    measure before
    measure after -DNEEDLESS_REALLOC
    caught heap.allocations append
    caught heap.bytes append
}

@test "a loop made quadratic breaks a limit on blocks, in the function that has it" {
    measure before
    measure after -DQUADRATIC_LOOP
    caught calls.blocks count_commas
    ctr-diff --limit 'heap.*==+0' before.json after.json
}

@test "with no change, ten runs count the same blocks and allocations" {
    measure before
    ctr-run --allocations -r 10 -s 'calls.*' -s 'heap.*' --save ten.json -- before/app
    holds '[.series[].name] | unique == ["calls.blocks", "calls.blocks_built",
        "heap.allocations", "heap.bytes",
        "heap.peak_bytes", "heap.unfreed_allocations", "heap.unfreed_bytes"]' <ten.json
    holds '.series[] | (.runs | length == 10) and ([.runs[].value] | unique | length == 1)' <ten.json
    ctr-diff --limit 'calls.*==+0' --limit 'heap.*==+0' before.json ten.json
}
