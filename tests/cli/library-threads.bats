# Threads' own cells: no two writers ever share one, and those of ended threads are used again.
# tests/programs/owners.c fails if a cell is shared, a count is lost, or a busy thread gets no cell.
# shellcheck disable=SC2154,SC2016 # the helpers set $pid; eval expands its own words

load helpers

setup() {
    common_setup
    [ "$(uname -m)" = x86_64 ] || skip "only on x86-64 do threads have cells"
}

# is_exact SCENE CONTROL: sets $workers and $cells to how many had cells, and how many those were.
is_exact() {
    run -1 --separate-stderr owners "$1" "$2"
    [[ $stderr == *' cells were shared'* && $stderr != *' 0 cells'* ]]
    CTR_THREAD_STRIPES=0 prints '0 0' owners "$1"
    run -0 owners "$1"
    read -r workers cells <<<"$output"
}

@test "a child of fork gets a cell of its own, with rseq or without" {
    is_exact fork no-lock
    same "$workers $cells" '4 4'
    GLIBC_TUNABLES=glibc.pthread.rseq=0 prints '4 4' owners fork
}

@test "a child of _Fork or of a bare clone does not keep its parent's cell" {
    for scene in _Fork clone; do
        is_exact $scene no-wipe
        same "$workers" 1
    done
}

# Without a cell it can lose counts, as libcounter(3) says.
@test "a child of vfork counts in its parent's place" {
    run -1 owners vfork no-lock
    prints '2 2' owners vfork
}

@test "the end of a child's first thread does not free its parent's stripe" {
    is_exact orphan no-lock
}

@test "10,000 short threads each get a cell, and use the same few" {
    skip_if_sanitized "threads take too long to start"
    is_exact short no-lock
    same "$workers" 10001
    ((cells <= 5))
}

@test "of 1,000 threads at once, those that get no cell are as exact" {
    skip_if_sanitized "threads take too long to start"
    is_exact crowd no-lock
    ((workers > 0 && workers == cells && workers <= 2 * $(getconf _NPROCESSORS_CONF) + 64))
}

@test "200 threads that seldom count leave the stripes to a busy one" {
    prints '1 1' owners idle
}

@test "the stripe of a worker that is killed goes to the next" {
    is_exact killed no-lock
    same "$workers $cells" '101 2'
}

@test "threads keep their cells across ctr_detach" {
    is_exact detach no-lock
    same "$cells" 4
}

@test "stripes are claimed and taken back after ctr_settle" {
    is_exact settle no-lock
    same "$workers $cells" '204 4'
}

@test "a fiber that changes threads adds to its new thread's cell" {
    skip_if_sanitized "swapcontext is not supported"
    is_exact fibers no-lock
}

@test "getting and setting a gauge take in its threads' cells" {
    is_exact gauge no-lock
}

@test "the commands and countd add thread cells to a counter, a gauge and a copy" {
    start_countd -i 20ms
    start counter a b repeat 10000 1 gauge a g repeat 10000 -2 wait counter a b repeat 5000000 2
    cp "$CTR_DIR"/ctr.play.* copy
    prints 2 eval 'od -An -tu4 -j8 -N4 copy | xargs'
    prints $'10000\n-20000' ctr-get -f copy a.b a.g
    resume "$pid"
    prints 10010000 ctr-get a.b
    eventually prints $'10010000\n-20000' ctr-get --total a.b a.g
}

@test "with no thread stripes, the arena is of version 1" {
    CTR_KEEP=1 CTR_THREAD_STRIPES=0 play counter a b repeat 10000 1
    prints 1 eval 'od -An -tu4 -j8 -N4 "$CTR_DIR"/ctr.* | xargs'
    prints 10000 ctr-get -a a.b
}

@test "thread cells take none of the room that CTR_SIZE gives to series" {
    local cold
    CTR_SIZE=64K CTR_KEEP=1 CTR_PROGRAM=cold play counter a b add 1 many 1000
    CTR_SIZE=64K CTR_KEEP=1 CTR_PROGRAM=hot play counter a b repeat 100000 1 many 1000
    cold=$(ctr-ls -a --arenas -P cold -o SERIES)
    ((cold < 1000))
    prints "$cold" ctr-ls -a --arenas -P hot -o SERIES
}

@test "under an emulator that cannot wipe a child's tables, no thread has a cell" {
    needs qemu-x86_64
    skip_if_sanitized "qemu cannot run it"
    CTR_THREAD_STRIPES=64 qemu-x86_64 "$CTR_BUILD/tests/programs/owners" clone
}

@test "threads get cells when the library is compiled into the program, and not as shared code" {
    skip_if_sanitized "the library needs their run-time"
    [ -e "$CTR_BUILD/.libs/libcounter.a" ] || skip "the static library was not built"
    $CC -O2 -D_GNU_SOURCE -pthread -I"$SOURCE/libcounter" -I"$SOURCE/libcounter/include" -o program \
        "$SOURCE/tests/programs/owners.c" "$SOURCE/libcounter/write/thread.c" \
        "$CTR_BUILD/.libs/libcounter.a" -Wl,--wrap=pthread_mutex_trylock
    prints '4 4' ./program fork
}
