#!/usr/bin/env bats
# Finding and reading arenas, whatever state they and their neighbours are in.
# shellcheck disable=SC2154 # the helpers set $pid, and bats $stderr

load helpers

fixture=$SOURCE/tests/fixtures/arena-v1
nobody=()

arena_of() {
    ctr-ls --arenas -p "$1" -o PATH
}

needs_namespaces() {
    unshare "$@" true 2>/dev/null || skip "cannot make a namespace here"
}

# Sets $nobody to a prefix that runs programs as another user, from copies that it can reach.
prepare_nobody() {
    needs_root "be two users"
    needs setpriv
    mkdir "$CTR_DIR/bin"
    cp "$CTR_BUILD"/{ctr-get,ctr-ls,tests/programs/play} "$CTR_DIR/bin"
    chmod -R a+rwX "$CTR_DIR"
    nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups env -C / "PATH=$CTR_DIR/bin")
    "${nobody[@]}" play 2>/dev/null || skip "cannot run programs from $CTR_DIR"
}

@test "an arena of version 1 reads as it did when it was made" {
    needs_little_endian
    prints 'web cache.hits counter 1204
web clang.parse timer 2
web http.body_bytes histogram 3
web http.requests{code="200",method="GET"} counter 17
web idle.never counter 0
web threadpool.queued_tasks gauge -3' \
        eval "ctr-ls -f '$fixture' -o PROGRAM,NAME,KIND,VALUE | tr '\t' ' '"
    same "$(ctr-get -f "$fixture" http.body_bytes:{sum,min,max,p50} clang.parse:{last,open} | xargs)" \
        "1000025 5 1000000 20 2500 0"
    same "$(ctr-ls -f "$fixture" -j | jq -c '[.marks[].text, .series[0].help, .arenas[0].state]')" \
        '["caches on","Lookups served from the cache","exited"]'
}

@test "so does one of version 2, with thread cells and losses" {
    needs_little_endian
    run -0 --separate-stderr ctr-get -f "${fixture%1}2" cache.hits pool.queued
    same "$output" $'100000\n-50000'
    ctr-ls -f "${fixture%1}2" -j | holds '[.losses[] | [.cause, .name, .count]] ==
        [["clash", "pool.queued", 1], ["negative", "cache.hits", 1]]'
}

@test "a reader written from the manual page agrees" {
    needs python3
    CTR_SIZE=1M CTR_STRIPES=3 start program web label k v gauge a g repeat 9000 1 set -3 histogram a h observe 7 \
        observe 1000 observe 1000 many 130 process-gauge a p add 6 mark hello
    run -0 python3 "$SOURCE/tests/programs/read_arena.py" "$(arena_of "$pid")"
    same "${lines[*]:0:3}" "web $pid a.g k,v -3 a.h - 3 2007 7 1000 7 992"
    same "${lines[*]:132}" "many.c129 - 129 a.p - 6 mark hello"

    play program job value a v set 0.75
    prints $'job 0\na.v - 0.75' python3 "$SOURCE/tests/programs/read_arena.py" "$CTR_DIR"/ctr.job.0.*
}

@test "the reader's example builds and runs as printed" {
    skip_if_sanitized "the library needs their run-time"
    sed -n '/^#include <libcounter-reader.h>/,/^\.Ed/{/^\.Ed/d;s/\\e/\\/g;p}' \
        "$SOURCE/man/ctr_reader_open.3" >example.c
    $CC -I"$SOURCE/libcounter/include" example.c -L"$CTR_BUILD/.libs" -lcounter -o example
    start counter cache hits add 5
    LD_LIBRARY_PATH=$CTR_BUILD/.libs prints "cache.hits 5" ./example "$pid"
}

@test "two programs that are both pid 1 are live, apart, and found by their outer pids" {
    needs_namespaces -rpf
    local amount outer=()
    for amount in 3 4; do
        PLAY_NOTICES=$PWD spawn unshare -rpf --kill-child play counter a b add "$amount" wait
        waited 1
        outer+=("$(pgrep -P "$pid")")
    done
    same "$(ctr-ls -o PID,VALUE | sort | xargs)" "1 3 1 4"
    same "$(ctr-ls --arenas -o STATE | xargs)" "live live"
    prints 3 ctr-get -p "${outer[0]}" a.b
    prints 4 ctr-get -p "${outer[1]}" a.b
    run ! ctr-get -p 1 a.b
}

@test "a program with a /dev/shm of its own is found by pid" {
    needs_namespaces -rm
    # shellcheck disable=SC2016 # for the inner shell
    PLAY_NOTICES=$PWD spawn unshare -rm \
        sh -c 'mount -t tmpfs none "$CTR_DIR" && exec play counter a b add 6 wait'
    waited "$pid"
    same "$(ls "$CTR_DIR")" ""
    prints 6 ctr-get -p "$pid" a.b
    contains "$(arena_of "$pid")" "/proc/$pid/root$CTR_DIR/ctr.play.$pid."
}

@test "a program with another CTR_DIR is found by pid" {
    mkdir "$CTR_DIR/else where"
    CTR_DIR="$CTR_DIR/else where" start counter a b add 6
    prints 6 ctr-get -p "$pid" a.b
    contains "$(ctr-ls --arenas -p "$pid" -o ARENA)" "ctr.play.$pid."
}

@test "an arena left under a pid that is in use again is not mixed with the new one" {
    run play counter a b add 100 crash
    start counter a b add 1
    local each
    for each in "$CTR_DIR"/*; do
        [[ $each == *".$pid."* ]] || mv "$each" "$CTR_DIR/ctr.play.$pid.before"
    done
    prints 1 ctr-get -p "$pid" a.b
    same "$(ctr-ls -a -o VALUE | sort -n | xargs)" "1 100"
}

@test "a stopped writer is live, and a killed one dead" {
    start counter a b add 2
    kill -STOP "$pid"
    prints live ctr-ls --arenas -o STATE
    prints 2 ctr-get a.b
    stop "$pid" KILL
    prints dead ctr-ls --arenas -p "$pid" -o STATE
    prints 2 ctr-get -p "$pid" a.b
}

@test "root still reads a live arena whose file was removed" {
    start counter a b add 2
    head -c 1 "$(find "/proc/$pid/map_files" -lname "$CTR_DIR/*" -print -quit)" >/dev/null ||
        skip "may not open files through their mappings"
    rm "$CTR_DIR"/ctr.*
    prints 2 ctr-get -p "$pid" a.b
    prints live ctr-ls --arenas -p "$pid" -o STATE
}

@test "others are told why they cannot read an arena whose file was removed" {
    [ "$EUID" != 0 ] || prepare_nobody
    PLAY_NOTICES=$CTR_DIR spawn "${nobody[@]}" play counter a b add 2 wait
    eventually rm "$CTR_DIR/.waiting.$pid"
    rm "$CTR_DIR"/ctr.*
    refuses 2 "has been removed" "${nobody[@]}" ctr-get -p "$pid" a.b
}

@test "another user's arena is permission denied, unless its mode allows" {
    prepare_nobody
    start counter a b add 2
    run -2 "${nobody[@]}" ctr-get a.b
    contains "${output,,}" "permission denied"
    run -2 "${nobody[@]}" ctr-get -p "$pid" a.b
    contains "${output,,}" "permission denied"
    CTR_MODE=644 start counter c d add 3
    prints 3 "${nobody[@]}" ctr-get -p "$pid" c.d
}

@test "each bad file among good arenas is a warning that names it" {
    start counter a b add 2
    local good name
    good=$(arena_of "$pid")
    cd "$CTR_DIR"
    : >ctr.empty.1.x
    head -c 1000 "$good" >ctr.half.1.x
    head -c 9000 /dev/urandom >ctr.random.1.x
    head -c 65536 "$good" >ctr.newer.1.x
    poke ctr.newer.1.x 9 '\x02'
    truncate -s 4G ctr.hole.1.x
    mkfifo ctr.fifo.1.x
    ln -s "$good" ctr.link.1.x
    mkdir ctr.directory.1.x
    echo "someone else's" >ctr.conf
    run -0 --separate-stderr timeout 60 ctr-ls -o NAME,VALUE
    same "$output" $'a.b\t2'
    for name in "empty.1.x: not an arena: the file is empty" "half.1.x: damaged arena: cut short" \
        "random.1.x: not an arena" "newer.1.x: arena of version" "hole.1.x: not an arena" \
        "fifo.1.x: not an arena" "link.1.x: not an arena" "directory.1.x: not an arena"; do
        contains "$stderr" "$CTR_DIR/ctr.$name"
    done
    same "$(wc -l <<<"$stderr")" 8
}

@test "wrong bytes are an error or a wrong value" {
    needs_little_endian
    local i byte places
    mapfile -t places < <(od -An -v -tu1 -w1 "$fixture" | awk '$1 { print NR - 1 }')
    RANDOM=1
    for ((i = 0; i < 60; i++)); do
        cat "$fixture" >"$CTR_DIR/ctr.web.$i.x"
        printf -v byte '\\x%02x' $((RANDOM % 256))
        poke "$CTR_DIR/ctr.web.$i.x" "${places[RANDOM % ${#places[@]}]}" "$byte"
    done
    run -0 --separate-stderr timeout 60 ctr-ls -a -j
    same $(($(jq '.arenas | length' <<<"$output") + $(grep -cE 'ctr\.web\.[0-9]+\.x: (dam|not|arena)' <<<"$stderr"))) 60
    contains "$stderr" "damaged arena"
}

@test "an arena that is truncated again and again never kills its reader" {
    CTR_KEEP=1 CTR_SIZE=8M play many 5000
    mv "$CTR_DIR"/ctr.* whole
    # shellcheck disable=SC2016 # for the inner shell
    spawn sh -c 'while :; do head -c 900000 whole >"$CTR_DIR/ctr.play.1.x"; done 2>/dev/null'
    local i
    for ((i = 0; i < 100; i++)); do
        ctr-ls -a >/dev/null 2>&1 || [ $? -le 2 ]
    done
}

@test "values read during updates, definitions and growth are whole and never fall" {
    spawn busy
    eventually eval 'ctr-get busy.steps | grep -v ^0'
    local i
    for ((i = 0; i < 40; i++)); do
        ctr-ls -j 'busy.*' 2>>errors
    done >snapshots
    same "$(cat errors)" ""
    jq -c '[.series[1].value, (.series[0] | .value, ([.buckets[].count] | add)),
        .arenas[0].series]' snapshots >readings
    holds -s 'length == 40 and .[0] != .[-1] and (transpose | all(. == sort and .[0] > 0)) and
        all(.[1] == .[2] and .[0] / 4294967295 == (.[0] / 4294967295 | floor))' <readings
}

@test "a series defined late appears, and one never updated shows 0" {
    start counter a idle wait many 300
    prints 0 ctr-get a.idle
    run -1 ctr-get many.c299
    resume "$pid"
    prints 299 ctr-get many.c299
}

@test "reading allocates nothing in the arena's file, nor in a sparse copy" {
    CTR_STRIPES=256 start counter a b add 2 timer a t observe 5
    cp --sparse=always "$(arena_of "$pid")" "$CTR_DIR/ctr.play.1.copy"
    local before
    before=$(stat -c %b "$CTR_DIR"/ctr.*)
    prints 4 ctr-get -a a.b
    prints 10 ctr-get -a a.t:sum
    prints "$before" stat -c %b "$CTR_DIR"/ctr.*
}

@test "-p finds an arena in a directory whose name reads like the kernel's note of a removal" {
    mkdir "$CTR_DIR/old (deleted) one"
    export CTR_DIR="$CTR_DIR/old (deleted) one"
    start counter a b add 3
    prints 3 ctr-get -p "$pid" a.b
}
