#!/usr/bin/env bats
# Where there is no rseq: another C library, and a 32-bit machine. scripts/check-aarch64 does Arm.

load helpers

# cross_build COMPILER OPTION...: the library, and ./exact linked with it.
cross_build() {
    needs "$1"
    skip_if_sanitized "this would repeat the same build"
    [ ! -f "$SOURCE/config.status" ] || skip "a source tree built in place allows no second build"
    unset MAKEFLAGS MAKELEVEL MFLAGS
    # The build is kept, so that the next run compiles only what has changed.
    local build=$CTR_BUILD/cross/$1
    mkdir -p "$build"
    [ -f "$build/Makefile" ] || env -C "$build" CONFIG_SHELL=/bin/sh "$SOURCE/configure" -q \
        CC="$1" CFLAGS='-O1 -pipe' CPPFLAGS= LDFLAGS= --disable-tools --disable-shared \
        --enable-werror "${@:2}"
    make -s -j"$(nproc)" -C "$build"
    "$1" -O2 -static -pthread -I"$SOURCE/libcounter/include" -o exact \
        "$SOURCE/tests/programs/exact.c" "$build/.libs/libcounter.a"
}

# The program checks its own totals; the native tools must find the same in its arena.
counts_exactly() {
    local series
    CTR_KEEP=1 ./exact atomic >totals
    for series in counter gauge histogram timer; do
        contains "$(<totals)" "$series: $(ctr-get -f "$CTR_DIR" exact.$series), lost 0"
    done
    prints $'3\n3' ctr-get -f "$CTR_DIR" exact.histogram:min exact.histogram:max
    prints 'exact exited' xargs < <(ctr-ls --arenas -a -o PROGRAM,STATE)
}

@test "with musl, counts are exact and the native tools read them" {
    cross_build musl-gcc
    counts_exactly
}

@test "on 32-bit x86, counts are exact and the native tools read them" {
    needs i686-linux-gnu-gcc
    i686-linux-gnu-gcc -static -o nothing -xc - <<<'int main(void) { return 0; }'
    ./nothing || skip "this machine does not run 32-bit x86 programs"
    cross_build i686-linux-gnu-gcc --host=i686-linux-gnu
    counts_exactly
}
