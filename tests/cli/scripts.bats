#!/usr/bin/env bats
# The demo and the soak, on the programs under test, and how the benchmark reports.
# shellcheck disable=SC2154 # spawn sets $pid

load helpers

export CTR_BUILD

# The demo prints where its private directory is.
directory_in() {
    grep -o '/dev/shm/demo\.[[:alnum:]]*' "$1" | sed -n 1p
}

processes_using() {
    grep -lsF "CTR_DIR=$1" /proc/[0-9]*/environ || :
}

make_tree() {
    mkdir -p 'a tree/deep/er' 'a tree/empty'
    printf 'one\ntwo\n' >'a tree/text'
    head -c 200000 /dev/zero >$'a tree/deep/er/odd\nname'
    : >'a tree/deep/nothing'
    ln -s text 'a tree/link'
    ln -s .. 'a tree/deep/loop'
    mkfifo 'a tree/pipe'
}

@test "the demo counts a tree as find does, and cleans up" {
    make_tree
    demo 'a tree' >shown 2>errors 3>&-
    prints $'3 files: the same as find counts\n200008 bytes: the same as find counts' tail -n 2 shown
    [ ! -e "$(directory_in shown)" ]
    prints '' processes_using "$(directory_in shown)"
}

@test "the demo cleans up when it is interrupted" {
    make_tree
    spawn env --default-signal=INT demo 'a tree' >shown
    eventually grep -q ctr-watch shown
    stop "$pid" INT
    run -1 grep -q 'as find counts' shown
    [ ! -e "$(directory_in shown)" ]
    prints '' processes_using "$(directory_in shown)"
}

@test "the scripts refuse a bad argument" {
    refuses 2 'nowhere: not a directory' demo nowhere
    mkdir empty
    refuses 2 'empty: no file' demo empty
    refuses 2 'such as 90s' soak 5x
    refuses 2 'PART is one of' bench nothing
}

bench_part() {
    bash -c '. "$1/tests/bench/lib.sh"; eval "$2"' - "$SOURCE" "$1" | tr -s ' '
    return "${PIPESTATUS[0]}"
}

@test "the benchmark prints each figure, and fails where it has none" {
    prints 'a 0.33 ms' bench_part 'figure a 1/3 ms'
    prints 'a 12.3' bench_part 'figure a 12.34'
    prints 'a 123 x <= 200 met' bench_part "target a 123.4 '<=' 200"
    prints 'a 1.25 x <= 1.25 MISSED' bench_part "target a 1.251 '<=' 1.25"
    run ! bench_part 'figure a ""'
    run ! bench_part "target a '' '<=' 1"
}

@test "a short soak ends with exact totals" {
    skip_if_sanitized "freed memory is held back, so it is never flat"
    soak 15s 3>&-
}

# run_suite BATS-OUTPUT UNIT-TEST: tests/run, with a bats that only prints that, and one unit test.
run_suite() {
    mkdir -p bin
    printf '#!/bin/sh\nprintf "%s"\n' "$1" >bin/bats
    chmod +x bin/bats
    PATH=$PWD/bin:$PATH CTR_BUILD=$PWD UNIT_TESTS=$2 "$SOURCE/tests/run" --quick
}

@test "the suite fails if a test was not built, or a file ran none, and lists what it skipped" {
    run -1 run_suite 'ok 1 a\n' tests/unit/sort
    contains "$output" 'not ok - tests/unit/sort ended with status 127'
    run -1 run_suite '1..0\n' none
    contains "$output" 'not ok - diff ran no test'
    run -0 run_suite 'ok 1 a\nok 2 b # skip no c\n' none
    contains "$output" 'ok 2 b # skip no c (diff)'
}

@test "make check fails without Check or bats, and says what to install" {
    run ! make -s -C "$CTR_BUILD" test-frameworks PKG_CONFIG=false
    contains "$output" 'the tests need Check: run scripts/setup test'
    run ! make -s -C "$CTR_BUILD" test-frameworks BATS=absent
    contains "$output" 'the tests need bats: run scripts/setup test'
}
