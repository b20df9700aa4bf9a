#!/usr/bin/env bats
# ctr-run --instructions, on programs that were built with no flags of ours.
# shellcheck disable=SC2154,SC2016

load helpers
load profile

setup() {
    common_setup
    needs valgrind
}

# measure ARGUMENT...: saves a run in out.json, and sets $stderr.
measure() {
    run -0 --separate-stderr ctr-run --instructions --save out.json "$@"
}

build_work() {
    $CC -O1 -gdwarf-4 -fno-builtin -D_GNU_SOURCE -pthread -o work "$SOURCE/tests/programs/work.c" "$@"
}

# What one call of spin() takes, which is most of a million instructions.
spin_cost() {
    measure ./work spin
    counted work.instructions spin
}

@test "the total is callgrind's, with libc's share in the function that called it" {
    build_work
    # The loader's work follows the environment, so both get the same, but for a directory's name.
    measure env -i ./work libc
    valgrind -q --tool=callgrind --trace-children=yes --callgrind-out-file=own env -i ./work libc
    total=$(awk '$1 == "totals:" { print $2 }' own)
    between $((total - 200)) $((total + 200)) "$(ctr-get -f out.json -P work work.instructions)"
    between 1000000 $((total - 50000)) "$(counted work.instructions scan)"
    prints 1000 counted work.system_calls flush
    # qsort is the caller's, and the comparisons that it makes are not.
    between 100000 1000000 "$(counted work.instructions sort)"
    calls=$(ctr-get -f out.json 'work.calls{caller="sort",function="compare"}')
    between $((3 * calls)) $((9 * calls)) "$(counted work.instructions compare)"
    run -1 counted work.system_calls read_clock
    holds '[.series[].name | select(startswith("run."))] == []' <out.json
    line=$(grep -n 'the busiest line' "$SOURCE/tests/programs/work.c" | cut -d: -f1)
    contains "$(ctr-ls -f out.json -j 'work.instructions{function="scan"}')" "most at work.c:$line\""
}

@test "nothing is lost or counted twice over threads, fork, system and exec" {
    build_work
    once=$(spin_cost)
    measure ./work family
    same "$stderr" ''
    prints $((8 * once)) counted work.instructions spin
    prints 8 ctr-get -f out.json 'work.calls{function="spin"}'
}

@test "a call through an entry of .plt.sec counts in its caller" {
    [ "$(uname -m)" = x86_64 ] || skip 'only x86 has .plt.sec'
    build_work -fcf-protection -Wl,-z,ibtplt -Wl,-z,now
    measure ./work libc
    prints 1000 counted work.system_calls flush
}

@test "with --allocations there is a native pass too, which gets the same input and alone prints" {
    use_heap_library
    measure --allocations -- sort < <(printf 'b\na\n')
    same "$output" $'a\nb'
    holds '[.series[].name] | contains(["run.wall_time", "heap.bytes", "work.instructions"])' <out.json
    few=$(ctr-get -f out.json work.instructions)
    measure --allocations -- sort < <(seq 5000)
    (($(ctr-get -f out.json work.instructions) > 2 * few))
}

@test "repeated runs have their stacks and heaps in different places" {
    build_work
    measure -r 3 ./work addresses
    prints 3 eval 'cut -d" " -f1 <<<"$output" | sort -u | wc -l'
    prints 3 eval 'cut -d" " -f2 <<<"$output" | sort -u | wc -l'
}

@test "a process that could not finish its profile is a loss, and a failure keeps its status" {
    build_work
    measure ./work kill
    contains "$stderr" 'instructions are not all counted: a process was killed'
    holds '.warnings | length == 1 and .[0].incomplete' <out.json
    run -2 --separate-stderr ctr-run --instructions --save out.json -- ./work nothing
    same "$stderr" ''
    (($(counted work.instructions main) > 0))
}

@test "a program and a directory may have spaces and percent signs in their names" {
    build_work
    mkdir 'a b' "$CTR_DIR/100%p"
    mv work 'a b/c d'
    CTR_DIR=$CTR_DIR/100%p measure 'a b/c d' spin
    prints 'c d' eval 'jq -r ".series[].program" out.json | sort -u'
}

@test "without valgrind it says what to install" {
    refuses 125 'install the package valgrind' env PATH=/nowhere "$(command -v ctr-run)" \
        --instructions -- /bin/true
}

@test "ctr-diff --exec runs each side in its own directory" {
    mkdir old new arenas
    build_work
    cp work old
    build_work -DROUNDS=110000
    cp work new
    CTR_DIR=arenas run -1 --separate-stderr ctr-diff --exec -r 2 --instructions -C old -C new \
        --limit 'sum(work.instructions)<=+5%' './work spin' './work spin'
    contains "$stderr" spin
    refuses 2 'no such file' ctr-diff --exec -C absent true true
}
