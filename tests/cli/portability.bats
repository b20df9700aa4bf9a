#!/usr/bin/env bats
# Where there is no rseq: another C library, a 32-bit machine, and qemu-user.
# scripts/check-aarch64 does Arm with rseq.
# shellcheck disable=SC2154 # spawn sets $pid

load helpers

# cross_build COMPILER OPTION...: the library, and ./exact, ./play and ./owners linked with it.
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
    # Under bats, make -j would give its jobs the descriptors that config.status takes for itself.
    make -s -C "$build" Makefile
    make -s -j"$(nproc)" -C "$build"
    local name wrap=()
    for name in exact play owners; do
        "$1" -O2 -static -pthread -I"$SOURCE/libcounter/include" -o $name \
            "$SOURCE/tests/programs/$name.c" "$build/.libs/libcounter.a" "${wrap[@]}"
        [ $name != play ] || wrap=("-Wl,--wrap=pthread_mutex_trylock")
    done
}

# has_every_kind [EMULATOR]: ./play shares a lasting arena with the native ctr-put, and its worker's
# share goes with the worker.
has_every_kind() {
    ctr-put -P web set pool.limit 40
    start_indirectly "$@" ./play program web value pool limit add 2 value pool load set 0.75 \
        key code family counter http requests limit 1 with 200 add 3 with 200 add 3 with 500 add 1 \
        timer http parse noted 1 main.c process-gauge http open add 5 fork add 42 wait
    prints '42 0.75 6 47' eval "ctr-get pool.{limit,load} 'http.requests{code=200}' http.open | xargs"
    prints "$pid"$'\t'"$pid"$'\tmain.c' ctr-ls --slowest -o pid,tid,note http.parse
    prints 2 eval 'ctr-ls --arenas -P web | wc -l'
    kill -KILL "$player"
    eventually prints 5 ctr-get http.open
}

# counts_exactly PATH: the program checks its own totals; the native tools must find the same in its arena.
counts_exactly() {
    local series
    CTR_KEEP=1 ./exact "$1" >totals
    for series in counter gauge histogram timer; do
        contains "$(<totals)" "$series: $(ctr-get -f "$CTR_DIR" exact.$series), lost 0"
    done
    prints $'3\n3' ctr-get -f "$CTR_DIR" exact.histogram:min exact.histogram:max
    prints 'exact exited' xargs < <(ctr-ls --arenas -a -o PROGRAM,STATE)
}

@test "with musl, counts are exact and the native tools read them" {
    local scene
    cross_build musl-gcc
    if [ "$(uname -m)" = x86_64 ]; then
        for scene in fork _Fork clone orphan short killed detach; do
            ./owners $scene
        done
        rm -f "$CTR_DIR"/ctr.*
        counts_exactly thread
        rm "$CTR_DIR"/ctr.*
    fi
    CTR_THREAD_STRIPES=0 counts_exactly atomic
    has_every_kind
}

@test "on 32-bit x86, counts are exact and the native tools read them" {
    needs i686-linux-gnu-gcc
    i686-linux-gnu-gcc -static -o nothing -xc - <<<'int main(void) { return 0; }'
    ./nothing || skip "this machine does not run 32-bit x86 programs"
    cross_build i686-linux-gnu-gcc --host=i686-linux-gnu
    counts_exactly atomic
    has_every_kind
}

@test "on aarch64, families, values and process gauges work" {
    needs qemu-aarch64
    cross_build aarch64-linux-gnu-gcc --host=aarch64-linux-gnu
    has_every_kind qemu-aarch64
}
