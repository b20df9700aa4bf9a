#!/usr/bin/env bats
# countd's options and its store: restarts, wrap-around, damage and a full disk.
# shellcheck disable=SC2154 # the helpers set $pid and $countd_pid

load helpers
load countd

start_on_fixture() {
    start_countd -i 1h --size 64K --store store
}

@test "a bad option gets one line that names it" {
    refuses 2 "not between 1ms and 1d" countd -i 1us
    refuses 2 "soon" countd -i soon
    refuses 2 "not between 64K and 4G" countd --size 1K
    refuses 2 "less than 16M" countd --memory 1M
    refuses 2 "start: unexpected operand" countd start
    refuses 2 "missing/store: no such file" countd --store missing/store
    refuses 2 "/dev/null: not a regular file" countd --store /dev/null
    CTR_DIR=$PWD/missing refuses 2 "missing: no such file" countd
    CTR_DIR='' refuses 2 "CTR_DIR is empty" countd
}

@test "SIGTERM and SIGINT stop countd cleanly" {
    for signal in TERM INT; do
        start_countd
        kill -"$signal" "$countd_pid"
        wait "$countd_pid"
        [ ! -e "$CTR_DIR/countd.$EUID.sock" ]
    done
    prints "" complaints
}

@test "a second countd is refused, for the same directory or the same store" {
    start_countd --store store
    refuses 2 "already running" countd
    CTR_DIR=$PWD refuses 2 "store: in use by another countd" countd --store store
    ask /v1/status
}

@test "a file that is not a store, or is a newer one, is left alone" {
    echo precious >notes
    refuses 2 "notes: not a countd store" countd --store notes
    same "$(cat notes)" precious
    printf 'ctrstore\4\0\0\0\0\0\0\0' >newer
    refuses 2 "newer: a version 4 store" countd --store newer
}

@test "a version 1 store is read" {
    cp "$SOURCE/tests/fixtures/version-1.store" store
    start_on_fixture
    prints $'600\n6\n6006\n1\n3000\n3\n18446744073709551614' ctr-get --total \
        'http.requests{code="200"}' http.body_bytes:{count,sum,min,max} clang.parse:count a.b
    same "$(history_of http.requests | uniq | xargs)" "100 300 600"
    same "$(history_of pool.queued | uniq | xargs)" "-1 -2 -3"
    same "$(ask /v1/totals | jq -r '.marks[].text' | xargs -d '\n')" "run 1 run 2 run 3"
    same "$(ask '/v1/totals?select=http.requests' | jq -r '.series[].help')" "Requests served"
    prints "" complaints
}

@test "history is whole after kill -9, and with another interval and size" {
    start_countd -i 5ms
    start counter job work tick 1 1 counter job bytes tick 1 300 counter job idle \
        counter job rare tick 7 9000000000
    sampled 40
    ctr-get --history job.{work,bytes,idle,rare} >before
    stored
    restart_countd KILL -i 1h --size 128K
    ctr-get --history job.{work,bytes,idle,rare} | sed -n "1,$(wc -l <before)p" | cmp - before
    ask '/v1/history?select=job.work' | tail -n 1 | holds .gap
}

@test "a store remembers its size and interval, even after a kill, until an option changes one" {
    start_countd --size 200M -i 1h
    stored
    restart_countd KILL
    ask /v1/status | holds '.size == 200 * 1048576 and .interval == 3600e9'
    restart_countd TERM --size 1M
    ask /v1/status | holds '.size == 1048576 and .interval == 3600e9'
    restart_countd KILL -i 5s
    stored
    restart_countd KILL
    ask /v1/status | holds '.size == 1048576 and .interval == 5e9'
}

@test "in a full store totals are whole, old samples are merged, and the file stays small" {
    start_countd -i 1ms --size 64K
    play counter job work add 5
    sampled 2
    start counter job work add 7 histogram job size tick 1 1000
    eventually has_merged
    restart_countd KILL --size 64K
    prints 12 ctr-get --total job.work
    prints 12 ctr-get -w 1d job.work
    (($(stat -c %s "$CTR_DIR/countd.$EUID.store") < 128 * 1024))
}

@test "a damaged block of version 1 loses history, but no total" {
    for block in 1 2; do
        cp "$SOURCE/tests/fixtures/version-1.store" store
        poke store $((block * 4096 + 100)) spoilt
        start_on_fixture
        contains "$(complaints | tail -n 1)" "store: 1 damaged block; totals are whole"
        prints 600 ctr-get --total http.requests
        same "$(history_of http.requests | uniq)" 600
        stop "$countd_pid"
    done
}

@test "a store that is cut short keeps what came before the cut" {
    head -c -1 "$SOURCE/tests/fixtures/version-1.store" >store
    start_on_fixture
    contains "$(cat countd.log)" "store: damaged; what was counted after sample"
    same "$(history_of http.requests | uniq | xargs)" "100 300 600"
}

# word_at FILE OFFSET
word_at() {
    od -An -tu8 --endian=little -j "$2" -N 8 "$1" | xargs
}

@test "a damaged checkpoint or spare loses nothing, and each damaged file is kept as it was" {
    start_countd --store store
    play counter job work add 5
    eventually prints 0 arenas_of play
    stop "$countd_pid"
    for word in 32 40; do
        poke store $(($(word_at store "$word") + 8)) spoilt
        cp store "before.$word"
        start_countd --store store
        contains "$(complaints | tail -n 1)" "store: damaged, but nothing is lost; the file will be kept"
        prints 5 ctr-get --total job.work
        stop "$countd_pid"
    done
    cmp <(cat before.{32,40}) <(cat store.damaged.*)
}

@test "what follows a damaged checkpoint is still read" {
    cp "$SOURCE/tests/fixtures/version-1.store" store
    poke store "$(word_at store 32)" spoilt
    start_on_fixture
    same "$(history_of http.requests | uniq | xargs)" "100 300 600"
}

@test "one damaged copy of the header loses nothing" {
    cp "$SOURCE/tests/fixtures/version-1.store" store
    poke store 6 spoilt
    start_on_fixture
    prints 600 ctr-get --total http.requests
}

@test "countd starts afresh on a store of which nothing is whole, says so, and keeps the file" {
    head -c 100000 /dev/urandom | tee before >"$CTR_DIR/countd.$EUID.store"
    start_countd
    cmp before "$CTR_DIR/countd.$EUID.store.damaged."*
    contains "$(cat countd.log)" "damaged; its totals and history are lost"
    play counter job work add 5
    prints 5 ctr-get --total job.work
}

@test "a store that was cut short while countd was stopped is a loss, however little is left" {
    local length
    for length in 0 5 4096 -1; do
        rm -f "$CTR_DIR"/countd.*
        start_countd
        play counter job work add 5
        eventually prints 0 arenas_of play
        stop "$countd_pid"
        truncate -s "$length" "$CTR_DIR/countd.$EUID.store"
        rm "$CTR_DIR/countd.$EUID.alive"
        start_countd
        stored
        restart_countd KILL
        play counter job work add 1
        run -2 ctr-check --total 'job.work < 100'
        contains "$output" "store may lack what was counted"
        stop "$countd_pid"
    done
}

@test "a store that is emptied under countd is written again" {
    start_countd -i 1h --store store
    play counter job work add 5
    eventually prints 0 arenas_of play
    : >store
    eventually test -s store
    stored
    restart_countd KILL --store store
    prints 5 ctr-get --total job.work
}

@test "on a full disk countd says so, keeps sampling, and removes nothing until it can write" {
    mkdir disk
    unshare -rm mount -t tmpfs none disk || skip "cannot mount a small file system"
    spawn unshare -cm --keep-caps sh -c 'mount -t tmpfs -o size=1M none disk &&
        exec countd -i 20ms --size 64K --store disk/store' 2>countd.log
    local disk=/proc/$pid/cwd/disk
    eventually ask /v1/status
    run ! cp /dev/zero "$disk/filler"
    eventually grep -q "no space left on device; still sampling" countd.log
    play counter job work add 5
    sampled 3
    same "$(history_of job.work | uniq)" 5
    ask /v1/status | holds '.stored == false'
    prints 1 arenas_of play
    rm "$disk/filler"
    eventually prints 0 arenas_of play
    contains "$(cat countd.log)" "written again"
    kill -STOP "$pid"
    cp "$disk/store" .
    stop "$pid" KILL
    start_countd --store store
    prints 5 ctr-get --total job.work
}

# migrated: countd has all of the version 1 fixture.
migrated() {
    same "$(history_of http.requests | uniq | xargs)" "100 300 600"
    same "$(ask /v1/totals | jq -r '.marks[].text' | xargs -d '\n')" "run 1 run 2 run 3"
}

@test "a migration that is killed at any write, sync or rename loses nothing" {
    needs_tracing
    local call
    cp "$SOURCE/tests/fixtures/version-1.store" store
    for call in pwrite64:{1..3} fdatasync:{1,2} ftruncate:1 rename:1 fsync:1; do
        cmp "$SOURCE/tests/fixtures/version-1.store" store
        run -137 timeout 30 strace -f -o /dev/null -e trace="/^${call%:*}" \
            -e inject="/^${call%:*}:signal=KILL:when=${call#*:}" countd -i 1h --store store
    done
    prints 3 word_at store 8
    start_on_fixture
    migrated
    same "$(echo store*)" store
}

@test "a kill at any step of a checkpoint leaves a whole store" {
    needs_tracing
    local call total=0
    start_countd --size 64K
    stop "$countd_pid"
    # The first sync is that of the first entry.
    for call in fdatasync:{2..5} ftruncate:2; do
        play counter job work add 1
        total=$((total + 1))
        run -137 timeout 30 strace -f -o /dev/null -e trace="/^${call%:*}" \
            -e inject="/^${call%:*}:signal=KILL:when=${call#*:}" countd -i 1ms --size 64K
        same "$(sed "/the store is/d" <<<"$output")" ""
    done
    start_countd --size 64K
    prints "$total" ctr-get --total job.work
    prints "" complaints
}

# on_small_disk SIZE OPTION...: starts a countd whose store, a copy of ./store, is on such a disk.
on_small_disk() {
    mkdir -p disk
    unshare -rm mount -t tmpfs none disk || skip "cannot mount a small file system"
    # shellcheck disable=SC2016
    spawn unshare -cm --keep-caps sh -c 'mount -t tmpfs -o size=$0 none disk && cp --sparse=never store disk &&
        exec countd --store disk/store "$@"' "$@" 2>countd.log
    disk=/proc/$pid/cwd/disk
    eventually ask /v1/status
}

@test "with no room to migrate, countd says so, answers, and leaves the old store untouched" {
    cp "$SOURCE/tests/fixtures/version-1.store" store
    on_small_disk "$(stat -c %s store)" -i 1h --size 64K
    contains "$(cat countd.log)" "cannot be migrated to version 3: no space left on device; it is untouched"
    migrated
    cmp store "$disk/store"
}

@test "a store that takes over half of its file system is written to after a restart" {
    start_countd --store store -i 1h
    wide timers 300 500 0
    eventually prints 0 arenas_of wide
    stop "$countd_pid"
    on_small_disk $(($(stat -c %s store) * 3 / 2)) -i 1h
    contains "$(cat countd.log)" "its file system has room for only"
    play counter job work add 5
    eventually prints 0 arenas_of play
    prints 150000 ctr-get --total wide.time:count
}

@test "what a full disk kept out of the store since countd's start is a loss after a reboot" {
    local version
    start_countd --store store.3
    stop "$countd_pid"
    cp "$SOURCE/tests/fixtures/version-2.store" store.2
    for version in 2 3 new; do
        spawn prlimit --fsize="$(stat -c %s "store.$version" || echo 4096)" \
            countd --store "store.$version" 2>/dev/null
        eventually eval "ask /v1/status | holds '.stored == false'"
        play counter job work add 5
        stop "$pid"
        find "$CTR_DIR" -mindepth 1 -delete
        start_countd --store "store.$version"
        warns "store may lack what was counted" ctr-get --total countd.sample:count
        stop "$countd_pid"
    done
}

@test "history that a nearly full disk kept short may grow again once there is room" {
    mkdir disk
    unshare -rm mount -t tmpfs none disk || skip "cannot mount a small file system"
    spawn unshare -cm --keep-caps sh -c 'mount -t tmpfs -o size=4M none disk &&
        head -c 3900K /dev/zero >disk/filler && exec countd --size 1M --store disk/store' 2>countd.log
    eventually ask /v1/status
    ask /v1/status | holds '.size < 200000'
    cp "/proc/$pid/cwd/disk/store" .
    rm "/proc/$pid/cwd/disk/filler"
    eventually eval "ask /v1/status | holds '.size == 1048576'"
    stop "$pid"
    start_countd --store store
    ask /v1/status | holds '.size == 1048576'
}

@test "a damaged block or entry of version 2 loses no more than it must, and is reported" {
    cp "$SOURCE/tests/fixtures/version-2.store" store
    start_on_fixture
    prints $'600\n6006' ctr-get --total http.requests http.body_bytes:sum
    same "$(history_of http.requests | uniq | xargs)" "100 300 600"
    same "$(grep damaged countd.log)" ""
    stop "$countd_pid"
    cp "$SOURCE/tests/fixtures/version-2.store" store
    poke store $(($(word_at store 56) + 12)) spoilt
    start_on_fixture
    contains "$(cat countd.log)" "store: damaged; what was counted after 20"
    stop "$countd_pid"
    cp "$SOURCE/tests/fixtures/version-2.store" store
    poke store 8600 spoilt # the first block of the user's programs
    start_on_fixture
    contains "$(cat countd.log)" "store: 1 damaged block; totals are whole"
    prints 600 ctr-get --total http.requests
}
