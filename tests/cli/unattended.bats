#!/usr/bin/env bats
# What a countd that is left alone meets: bursts, churn, limits, absences, bad disks and power cuts.
# shellcheck disable=SC2016,SC2154,SC2030,SC2031 # each test has its own $pid and $countd_pid

load helpers
load countd

# metric NAME: its value in /metrics.
metric() {
    ask /metrics | awk -v name="$1{" 'index($0, name) == 1 { print $2 }'
}

# below LIMIT KEY: a number of /v1/status is under the limit.
below() {
    [[ $(ask /v1/status) =~ \"$2\":\ ([0-9]+) ]] && ((BASH_REMATCH[1] < $1))
}

@test "a burst of processes with many timers is counted exactly, and leaves nothing behind" {
    local burst=()
    start_countd -i 50ms
    for _ in {1..30}; do
        spawn wide timers 50 500 600
        burst+=("$pid")
    done
    eventually prints 750000 ctr-get --total wide.time:count
    run ! below 7000000 memory
    kill "${burst[@]}"
    wait "${burst[@]}" || true
    wide timers 50 500 0
    prints 775000 ctr-get --total wide.time:count
    wide timers 50 500 0
    eventually below 7000000 memory
}

@test "a label that changes with each release keeps its total, and only its own series are forgotten" {
    start_countd -i 50ms --size 64K
    CTR_PROGRAM=steady play counter job work add 5 counter job other add 1
    CTR_PROGRAM=steady play counter job work add 5
    for version in {1..12}; do
        wide counters 100 "$version" 0
    done
    eventually grep -q 'wide has too many stale series' countd.log
    eventually below 400 stale
    eventually ctr-check 'countd.forgotten_series >= 100'
    quietly 1200 ctr-get --total wide.work
    warns 'under the label _forgotten' ctr-get --total 'wide.work{version="12"}'
    same "$output" 100
    warns 'have been forgotten' ctr-get -w 1h wide.work
    quietly 1 ctr-get --total job.other
    [[ $(ask /metrics) != *_forgotten=* ]]
    restart_countd KILL --size 64K
    prints 1200 ctr-get --total wide.work
}

@test "/metrics has only a program's newest 2,000 stale series" {
    start_countd
    for version in {1..6}; do
        wide counters 500 "$version" 0
        prints $((500 * version)) ctr-get --total wide.work
    done
    ask /metrics | grep ^wide_work >scraped
    same "$(wc -l <scraped) $(grep -c 'version="1"' scraped || :)" "2500 0"
}

@test "past --memory the largest program's new series are refused, and the answers say so" {
    start_countd --memory 16M
    CTR_PROGRAM=flood start many 20000
    warns 'flood: ' ctr-get --total many.c1
    contains "$stderr" 'countd needs a larger --memory'
    warns 'series not counted' ctr-get -w 1h many.c1
    play counter job work add 5
    quietly 5 ctr-get --total -P play job.work
    ask '/v1/totals?select=many.c19999' |
        holds '.series == [] and .arenas[0].not_counted > 10000 and .warnings[0].incomplete'
    below $((16 << 20)) memory
    CTR_PROGRAM=second start many 20000
    sampled 2
    prints 5 ctr-get --total -P play job.work
    restart_countd TERM
    quietly 39998 ctr-get --total many.c19999
}

@test "countd survives a huge arena with little address space, and counts the others" {
    skip_if_sanitized "address space cannot be limited"
    CTR_PROGRAM=flood CTR_STRIPES=1 start many 200000
    spawn prlimit --as=$((72 << 20)) countd -i 100ms 2>countd.log
    eventually ask /v1/status
    play counter job work add 5
    eventually eval 'ctr-get --total many.c1 2>&1 | grep "not counted"'
    prints 5 ctr-get --total -P play job.work
}

@test "an arena that is removed as soon as its process has ended is counted" {
    start_countd -i 1h
    for _ in {1..5}; do
        start counter job work add 1
        eventually holds_arena "$pid"
        stop "$pid"
        rm -f "$CTR_DIR"/ctr.play.*
    done
    prints 5 ctr-get --total job.work
}

holds_arena() {
    grep -q "$(stat -c ' %i ' "$CTR_DIR/ctr.play.$1."*)" "/proc/$countd_pid/maps"
}

@test "while the disk is stuck countd samples and answers, and removes no arena" {
    skip_if_sanitized "no library can be preloaded"
    $CC -shared -fPIC -D_GNU_SOURCE -o stuck.so "$SOURCE/tests/programs/stuck-disk.c"
    LD_PRELOAD=$PWD/stuck.so start_countd -i 5ms --size 64K
    touch stuck
    play counter job work add 5
    sampled 100
    prints 5 ctr-get --total job.work
    prints 1 arenas_of play
    rm stuck
    eventually prints 0 arenas_of play
    restart_countd KILL
    prints 5 ctr-get --total job.work
}

@test "when the store goes back to an earlier state, countd says so, and /metrics counts from 0" {
    start_countd -i 1h --store store
    play counter job work add 1000
    eventually prints 0 arenas_of play
    cp store earlier
    play counter job work add 7
    eventually prints 0 arenas_of play
    prints 1007 metric job_work_total
    stop "$countd_pid" KILL
    cp earlier store
    start_countd -i 1h --store store
    contains "$(cat countd.log)" "may be lost, as by a power cut"
    warns "store may lack" ctr-get --total job.work
    same "$output" 1000
    play counter job work add 2
    prints 2 metric job_work_total
    restart_countd TERM --store store
    prints 2 metric job_work_total
}

@test "a kill resets nothing in /metrics, unless the arenas are gone too, as after a power cut" {
    start_countd -i 1h --store store
    play counter job work add 1000
    eventually prints 0 arenas_of play
    restart_countd KILL -i 1h --store store
    prints 1000 metric job_work_total
    stop "$countd_pid" KILL
    rm "$CTR_DIR"/*
    start_countd -i 1h --store store
    prints 0 metric job_work_total
}

@test "an arena that vanishes while countd is killed resets its own program alone" {
    start counter job work add 50
    CTR_PROGRAM=other start counter other work add 3
    start_countd -i 20ms
    sampled 3
    stored
    stop "$countd_pid" KILL
    rm "$CTR_DIR"/ctr.play.*
    start_countd -i 20ms
    same "$(metric job_work_total) $(metric other_work_total)" "0 3"
    warns 'play: the arena of a running process has been deleted' ctr-get --total job.work
    quietly 3 ctr-get --total other.work
}

@test "a counter and a sum that pass the end of 64 bits go on rising" {
    local half=9223372036854775807 steps=()
    for _ in 1 2 3; do
        steps+=(counter job work add "$half" histogram job size observe "$half" wait)
    done
    start_countd -i 1h
    CTR_STRIPES=1 start "${steps[@]}"
    prints "$half"$'\n'"$half" ctr-get --total job.work job.size:sum
    resume "$pid"
    prints 18446744073709551614 ctr-get --total job.work
    resume "$pid"
    prints $'27670116110564327421\n27670116110564327421' ctr-get --total job.work job.size:sum
}

@test "a value is the newest that was set, in totals and in history, until ctr-rm removes it" {
    start_countd -i 20ms
    ctr-put -P job set job.load 0.75
    sampled 2
    ctr-put -P job set job.load 2.5
    sampled 2
    stored
    restart_countd KILL -i 20ms
    prints 2.5 ctr-get --total job.load
    same "$(history_of job.load | uniq | xargs)" "0.75 2.5"
    prints $'0.75\n2.5' ctr-get -w 1h job.load:min job.load:max
    ask /v1/totals?program=job | holds '(.arenas[0].live_processes // 0) == 0 and .series[0].set_at != null'
    ctr-rm -P job
    run -1 ctr-get --total job.load
}

@test "a gauge that becomes a value is another series" {
    start_countd
    play gauge job depth set 5
    sampled
    play value job depth set 7
    quietly 7 ctr-get --total job.depth
}

@test "totals that were never stored, or were in a damaged store, are reported as missing" {
    start_countd -i 1h --store store
    prlimit --pid "$countd_pid" --fsize=1
    seq 1040 | xargs -n 1 play counter job work add
    eventually eval '(($(arenas_of play) <= 1024))'
    restart_countd TERM --store store
    warns "store may lack" ctr-get --total job.work
    stop "$countd_pid"
    truncate -s 4096 store
    start_countd --store store
    warns "store may lack what was counted before" ctr-get --total countd.sample
}

@test "reading the heartbeat is not taken for a power cut" {
    start_countd
    stop "$countd_pid"
    touch -a -d '+1 second' "$CTR_DIR/countd.$EUID.alive"
    start_countd
    prints "" complaints
}

@test "what a program could not publish is a warning on countd's answers too" {
    start_countd -i 20ms
    CTR_SIZE=64K play many 5000
    warns 'series not published' ctr-get --total many.c1
    warns 'series not published' ctr-get -w 1h many.c1
    eventually quietly 0 ctr-get -w 100ms many.c1
}

@test "starts, exits and deaths of processes are marks, for those who ask" {
    start_countd -i 20ms
    play counter job work mark hello
    run play counter job work crash
    prints hello pick '/v1/increase?window=1h&program=play' '[.marks[].text] | join(" ")'
    prints 'ended without exit() exited hello started started' \
        pick '/v1/increase?window=1h&program=play&processes=true' '[.marks[].text] | sort | join(" ")'
    ask /v1/totals?program=play | holds '.arenas[0].dead_processes == 1'
}

@test "a refused series is a loss for its own name and its process's time, as in the arena" {
    start_countd -i 20ms
    CTR_KEEP=1 start counter job work add 1 label key "$(printf %0399d 0)" counter job errors add 1
    for route in 'snapshot?' 'totals?' 'increase?window=1h&'; do
        ask "/v1/${route}select=job.errors" |
            holds '[.losses[] | [.cause, .name, .count, .until]] == [["limit", "job.errors", 1, null]]'
    done
    restart_countd KILL -i 20ms
    quietly 1 ctr-get --total job.work
    stop "$pid"
    ask /v1/totals?select=job.errors | holds '.losses | length == 1 and .[0].until != null'
    eventually eval "ask '/v1/increase?window=100ms&program=play' | holds '.losses == []'"
}

@test "the losses of many short processes stay few, and none is dropped" {
    start_countd
    for number in {1..100}; do
        play counter job work label key "$(printf %0399d 0)" counter job "errors$number"
    done
    restart_countd KILL
    ask /v1/totals?program=play |
        holds '(.losses | length < 70 and (map(.count) | add) == 100) and .arenas[0].unpublished.limit == 100'
    ask /v1/totals?select=job.errors2 | holds '.losses | length == 1'
}
