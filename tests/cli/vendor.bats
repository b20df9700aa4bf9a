#!/usr/bin/env bats
# The library as one source file and one header, in a project that depends on nothing of ours.

load helpers

setup_file() {
    "$BATS_TEST_DIRNAME/../../scripts/amalgamate" "$BATS_FILE_TMPDIR"
}

# counts_with COMPILER: every macro counts, in a program that is built from those two files alone.
counts_with() {
    needs "$1"
    cp "$BATS_FILE_TMPDIR"/libcounter.[ch] "$SOURCE/tests/programs/macros.c" .
    "$1" -O1 -Wall -Wextra -Werror -c libcounter.c
    "$1" -O1 -I. -o macros macros.c libcounter.o
    CTR_KEEP=1 ./macros
    prints $'8\n5\n9\n6' ctr-get -a test.{counter,gauge,histogram:sum,timer}
}

@test "the two files have every function of the header, and no name that is not ours" {
    counts_with gcc
    nm -g --defined-only libcounter.o | awk '{ print $3 }' | sort >defined
    run -1 grep -v '^ctr_' defined
    grep -oP '^ +\Kctr_\w+(?=;)' "$SOURCE/libcounter/libcounter.map" | grep -v '^ctr_reader\|^ctr_series' |
        sort -u | prints '' comm -23 - defined
}

@test "they build with clang" {
    counts_with clang
}

@test "they build with musl" {
    counts_with musl-gcc
}

@test "with CTR_DISABLE they compile to nothing" {
    $CC -DCTR_DISABLE -Wall -Werror -c "$BATS_FILE_TMPDIR/libcounter.c"
    prints '' nm -g libcounter.o
}
