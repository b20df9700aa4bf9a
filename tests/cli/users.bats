#!/usr/bin/env bats
# Root's countd between users: none sees, inflates or evicts another's series.
# shellcheck disable=SC2154 # the helpers set $pid and $countd_pid

load helpers
load countd

setup() {
    common_setup
    let_others_in play ctr-get ctr-ls countd
}

@test "two users with the same program and series neither see nor inflate each other's" {
    start_countd -i 20ms
    "${alice[@]}" play counter job work add 5 counter job secret add 1 mark private
    spawn "${alice[@]}" play counter job work add 2 counter job secret add 1 wait
    spawn "${bob[@]}" play counter job work add 1000 wait
    eventually prints 7 "${alice[@]}" ctr-get --total job.work
    eventually prints 1000 "${bob[@]}" ctr-get --total job.work
    prints 1000 "${bob[@]}" ctr-get -w 1h job.work
    prints 1007 ctr-get --total job.work
    sampled 2
    for route in snapshot increase totals history; do
        "${bob[@]}" curl -sf --unix-socket "$CTR_DIR/countd.0.sock" \
            "http://localhost/v1/$route?all=true" >reply
        grep -q '"uid": *61002' reply
        same "$(grep -e secret -e private -e '"uid": *61001' reply)" ""
    done
}

@test "a slow span's note is seen only by those who may see its timer" {
    start_countd -i 20ms
    "${alice[@]}" play timer job work noted 0 private
    CTR_MODE=0640 "${alice[@]}" play timer job work noted 0 group
    "${bob[@]}" play timer job work noted 0 bob
    notes() {
        "$@" ctr-ls --slowest -w 1h -o note job.work | sort | xargs
    }
    eventually prints "bob group private" notes
    prints "group private" notes "${alice[@]}"
    prints bob notes "${bob[@]}"
    prints group notes "${carol[@]}"
}

@test "an arena's mode shares its totals with the group, or with all" {
    start_countd
    CTR_MODE=0640 "${alice[@]}" play counter job work add 1
    CTR_MODE=0644 "${alice[@]}" play counter job work add 10
    "${alice[@]}" play counter job work add 100
    prints 10 "${bob[@]}" ctr-get --total job.work
    prints 11 "${carol[@]}" ctr-get --total job.work
    prints 111 "${alice[@]}" ctr-get --total job.work
}

@test "one user's flood of series evicts none of another's history or dead arenas" {
    start_countd -i 50ms --size 64K
    run "${alice[@]}" play counter job work add 5 crash
    sampled 2
    "${alice[@]}" play counter job work add 2
    for _ in {1..12}; do
        run "${bob[@]}" play many 8000 crash
        sampled 1
    done
    eventually prints 9 arenas_of play
    same "$(history_of job.work "${alice[@]}" | uniq | xargs)" "5 7"
    prints 5 "${alice[@]}" ctr-get -a job.work
    # The flood did fill the ring.
    (($(history_of many.c1 | sed -n 1p) > 1))
}

@test "one user's flood of arenas and junk leaves room to sample another's, and in the log" {
    spawn prlimit --nofile=64 countd -i 20ms 2>countd.log
    eventually ask /v1/status
    for _ in {1..40}; do
        spawn "${bob[@]}" play counter job work add 1 wait
    done
    eventually grep -q "too many live arenas" countd.log
    seq -f "$CTR_DIR/ctr.junk.%g.a" 3000 | "${bob[@]}" xargs touch
    spawn "${alice[@]}" play counter job work add 5 wait
    eventually prints 5 "${alice[@]}" ctr-get --total job.work
    (($(wc -l <countd.log) < 50))
}

@test "root's countd and a user's own both count that user's short processes" {
    start_countd
    spawn "${alice[@]}" countd 2>>countd.log
    await-countd "$(socket 61001)"
    "${alice[@]}" play counter job work add 5
    eventually prints 0 arenas_of play
    prints 5 ctr-get --total job.work
    prints 5 "${alice[@]}" ctr-get --total job.work
    prints "" complaints
}

@test "one countd leaves an arena for another that is stopped for a while" {
    start_countd -i 20ms
    spawn "${alice[@]}" countd -i 20ms 2>>countd.log
    local alices=$pid
    await-countd "$(socket 61001)"
    kill -STOP "$alices"
    "${alice[@]}" play counter job work add 5
    prints 5 ctr-get --total job.work
    sampled 300
    prints 1 arenas_of play
    kill -CONT "$alices"
    eventually prints 0 arenas_of play
    prints 5 "${alice[@]}" ctr-get --total job.work
}

@test "one countd hides an arena for another that is down for hours" {
    start_countd -i 20ms
    spawn "${alice[@]}" countd -i 20ms 2>>countd.log
    await-countd "$(socket 61001)"
    stop "$pid"
    touch -d '-5 hours' "$CTR_DIR/countd.61001.alive"
    "${alice[@]}" play counter job work add 5
    eventually prints 0 arenas_of play
    spawn "${alice[@]}" countd -i 20ms 2>>countd.log
    await-countd "$(socket 61001)"
    quietly 5 "${alice[@]}" ctr-get --total job.work
    eventually prints "" find "$CTR_DIR" -name '.ctr-removed.*'
    quietly 5 ctr-get --total job.work
}

@test "an arena that anyone may read is shown only to those who can get to its directory" {
    mkdir -m 750 "$CTR_DIR/private"
    chgrp 61001 "$CTR_DIR/private"
    export CTR_SOCKET=$CTR_DIR/countd.0.sock
    CTR_DIR=$CTR_DIR/private spawn countd
    CTR_DIR=$CTR_DIR/private CTR_MODE=0644 start counter job work add 5
    eventually prints 5 "${carol[@]}" ctr-get --total job.work
    run -1 "${bob[@]}" ctr-get --total job.work
    run -1 "${bob[@]}" ctr-get --daemon job.work
}

@test "a store that another user planted is not used, nor does it keep root's countd out" {
    "${bob[@]}" touch "$CTR_DIR/planted"
    refuses 2 "planted: " countd --store "$CTR_DIR/planted"
    rm "$CTR_DIR/countd.0.alive"
    "${bob[@]}" touch "$CTR_DIR"/countd.0.{store,alive}
    start_countd
    same "$(stat -c %u "$CTR_DIR"/countd.0.{store,alive} | xargs)" "0 0"
}

@test "another user's directories in its places do not keep root's countd out" {
    "${bob[@]}" mkdir -p "$CTR_DIR"/countd.0.{store,store.new,alive,sock}/full
    start_countd
    play counter job work add 5
    eventually prints 0 arenas_of play
    restart_countd KILL
    prints 5 ctr-get --total job.work
}

@test "a user whose names another has taken is told by whom" {
    "${bob[@]}" touch "$CTR_DIR/countd.61001.store.new"
    for name in alive store sock; do
        rm -f "$CTR_DIR/countd.61001."{alive,store,sock}
        "${bob[@]}" touch "$CTR_DIR/countd.61001.$name"
        refuses 2 "countd.61001.$name: taken by user 61002" "${alice[@]}" countd
    done
    rm "$CTR_DIR/countd.61001.sock"
    spawn "${alice[@]}" countd
    eventually "${alice[@]}" ctr-get --total countd.sample
}
