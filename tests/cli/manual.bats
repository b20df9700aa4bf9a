#!/usr/bin/env bats
# Runs the manual's examples as they are printed.
# shellcheck disable=SC2154,SC2013 # start sets $pid, and no name has a space

load helpers
load manual
load profile

start_web() {
    start program web counter Cache Hits add 900 tick 20 9 counter Cache Misses add 100 tick 20 1 \
        label code 200 counter HTTP Requests tick 20 5 label code 500 counter HTTP Requests add 1 \
        gauge ThreadPool 'Queued Tasks' set 3 histogram HTTP 'Body Bytes' add 1 tick 20 512 \
        timer Clang Parse span 1 tick 20 2000000 mark 'caches on'
}

run_examples() {
    examples "$SOURCE/man/$1" >examples.sh
    [ -s examples.sh ]
    ! grep -q '^g\?cc ' examples.sh || skip_if_sanitized "a plain program cannot load the library"
    ! grep -q -- --allocations examples.sh || use_heap_library
    ! grep -q -- --instructions examples.sh || needs valgrind
    use_build_as_installed
    start_countd -i 100ms
    start_web
    eventually ctr-get --history --rate cache.hits
    pid=$pid timeout 120 bash -exo pipefail examples.sh 3>&- </dev/null
}

# These pages' examples are of the reader's own program, app.
write_app() {
    echo '#include <stdlib.h>
        __attribute__((noinline)) void *hash(int size) { return calloc(1, size); }
        int main(int argc, char **argv) { return !hash(argc); }' >app.c
    $CC -o app app.c
}

# Where a page's examples are not commands for a shell, which test runs them, or why none does.
# Of those that are, these are left out: the lines for ./configure, which need a package to build;
# countd(8)'s first three, which would make the machine's real store; ctr-foreign(5)'s for a JVM and
# for GHC's reports, and countd-http(7)'s PromQL, whose like foreign.bats, ticky.bats and
# prometheus.bats run; and the tutorial's ctr-gate, which is one of ctr-gate(1)'s.
# Also left out are those that never end: ctr-watch(1)'s first and ctr-poll(1)'s first three, whose
# like screen.bats and poll.bats run; and those of libcounter-machine(7) for systemctl and Docker,
# which would change the machine. healthy.bats runs the checks of the crontab lines.
declare -gA otherwise=(
    [ctr_family_limit.3]='library-build.bats builds it'
    [ctr_gauge_define.3]='library-build.bats builds it'
    [ctr_value_define.3]='library-build.bats builds it'
    [libcounter.3]='library-build.bats builds it'
    [ctr_reader_open.3]='arena.bats builds it'
    [ctr_detach.3]='it is a fragment of a larger program'
    [ctr_settle.3]='it is a fragment of a larger program'
)

@test "every page that has examples has them run, or the list above says why not" {
    for page in $(grep -l '^\.Bd -literal' "$SOURCE"/man/*.[1-8]); do
        page=${page##*/}
        [ -n "${otherwise[$page]-}" ] || grep -q "examples .*$page" "$BATS_TEST_DIRNAME"/*.bats ||
            same "" "$page"
    done
}

@test "every table fits a terminal of 80 columns" {
    needs man
    for page in $(grep -l '^\.Bl -column' "$SOURCE"/man/*.[1-8]); do
        MANWIDTH=80 man --warnings -l "$page" >/dev/null 2>warnings
        same "$page: $(grep 'break line' warnings)" "$page: "
    done
}

@test "every page that the manual refers to exists" {
    for page in $(sed -n 's/.*Xr \(ctr[-_a-z]*\|countd[-a-z]*\|libcounter[-a-z]*\) \([1-8]\).*/\1.\2/p' \
        "$SOURCE"/man/*.[1-8] | sort -u); do
        grep -qE "^\.Nm ${page%.*}( ,)?$" "$SOURCE"/man/*."${page##*.}" || same "" "$page"
    done
}

@test "every public function and macro has a page by its name" {
    for name in $(cat "$SOURCE"/libcounter/include/libcounter{,-reader}.h |
        grep -oE '\b(ctr_[a-z_]*[a-z]|CTR_[A-Z_]*[A-Z])\(' | tr -d '(' | sort -u); do
        grep -qE "^\.Nm $name( ,)?$" "$SOURCE"/man/*.3 || same "" "$name"
    done
}

@test "the examples of countd(8)" { run_examples countd.8; }
@test "the examples of countd-http(7)" { run_examples countd-http.7; }
@test "the examples of ctr-arena(5)" { run_examples ctr-arena.5; }
@test "the examples of ctr-check(1)" { run_examples ctr-check.1; }
@test "the examples of ctr-estimate(1)" { run_examples ctr-estimate.1; }
@test "the examples of ctr-foreign(5)" { run_examples ctr-foreign.5; }
@test "the examples of ctr-get(1)" { run_examples ctr-get.1; }
@test "the examples of ctr-ls(1)" { run_examples ctr-ls.1; }
@test "the examples of ctr-put(1)" { run_examples ctr-put.1; }
@test "the examples of ctr-run(1)" { run_examples ctr-run.1; }
@test "the examples of ctr-save(1)" { run_examples ctr-save.1; }
@test "the examples of ctr-snapshot(5)" { run_examples ctr-snapshot.5; }
@test "the examples of ctr-watch(1)" { run_examples ctr-watch.1; }
@test "the examples of ctr_counter_define(3)" { run_examples ctr_counter_define.3; }
@test "the examples of ctr_histogram_define(3)" { run_examples ctr_histogram_define.3; }
@test "the examples of ctr_mark(3)" { run_examples ctr_mark.3; }
@test "the examples of ctr_timer_define(3)" { run_examples ctr_timer_define.3; }
@test "the examples of libcounter-query(7)" { run_examples libcounter-query.7; }
@test "the examples of libcounter-work(7)" { run_examples libcounter-work.7; }

@test "the examples of ctr-diff(1)" {
    last-night "$CTR_DIR/countd.$EUID.store" 26
    run_examples ctr-diff.1
}

@test "the examples of ctr-rm(1)" {
    ctr-put -P import add rows.read 5
    ctr-put -P old add rows.read 5
    run_examples ctr-rm.1
    run -1 ctr-get rows.read
}

# The spans of start_web are only observed, and so are not traced.
@test "the examples of ctr-trace(1)" {
    # shellcheck disable=SC2046 # each is two steps
    spawn play program web timer Clang Parse $(printf 'span 5 %.0s' {1..20000})
    printf 'check:\n\t@play timer Test Case span 1\n' >Makefile
    eventually ctr-get clang.parse
    examples "$SOURCE/man/ctr-trace.1" >examples.sh
    pid=$pid timeout 120 bash -exo pipefail examples.sh 3>&- </dev/null >output
    same "$(awk '{ print $NF }' output | uniq -c | xargs)" '4 clang.parse 1 test.case'
    holds 'any(.name == "clang.parse")' <web.json
}

@test "the examples of libcounter-blocks(7)" {
    use_library blocks
    write_app
    run_examples libcounter-blocks.7
}

@test "the examples of libcounter-calls(7)" {
    use_library calls
    write_app
    run_examples libcounter-calls.7
}

@test "the examples of libcounter-heap(7)" {
    write_app
    run_examples libcounter-heap.7
}

@test "README's program gives the listing shown" {
    skip_if_sanitized "a plain program cannot load the library"
    use_build_as_installed
    sed -n '/^    #include <libcounter.h>/,/^$/p' "$SOURCE/README" >app.c
    eval "$(sed -n 's/^    \$ \(cc .*\)/\1/p' "$SOURCE/README")"
    spawn ./app
    eventually prints 1000 ctr-get cache.hits
    same "$(ctr-ls --format table | xargs)" \
        "$(grep -A1 '^    PROGRAM' "$SOURCE/README" | sed "s/4711/$pid/" | xargs)"
}
