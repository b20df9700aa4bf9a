#!/usr/bin/env bats
# countd's limits: whoever floods it pays for that alone, and is told.
# shellcheck disable=SC2016,SC2154,SC2030,SC2031 # each test has its own $pid and $countd_pid

load helpers
load countd

# Kibibytes that countd has allocated, without the arenas that it maps.
anonymous_memory() {
    awk '$1 == "RssAnon:" { print $2 }' "/proc/$countd_pid/status"
}

@test "a user who has filled --memory with series gives way to another" {
    let_others_in play ctr-get
    start_countd --memory 16M -i 50ms
    "${alice[@]}" play program old many 1000
    spawn "${bob[@]}" play program flood many 20000 wait
    eventually warns 'not counted' "${bob[@]}" ctr-get --total many.c1
    spawn "${alice[@]}" play program new many 1000 wait
    eventually quietly 1998 "${alice[@]}" ctr-get --total many.c999
    quietly 999000 "${alice[@]}" ctr-get --total --sum 'many.*'
    warns 'not counted' "${bob[@]}" ctr-get --total many.c1
    same "$output" 1
    restart_countd KILL
    eventually quietly 199990000 "${bob[@]}" ctr-get --total --sum 'many.*'
}

@test "a user who fills --memory with programs costs another no total and no series" {
    let_others_in play ctr-get
    start_countd --memory 16M -i 50ms
    "${alice[@]}" play program old many 1000
    for program in {1..40}; do
        "${bob[@]}" play program "ended$program" many 100
        spawn "${bob[@]}" play program "live$program" many 200 wait
    done
    eventually warns 'not counted' "${bob[@]}" ctr-get --total many.c1
    "${alice[@]}" play program new many 1000
    quietly 999000 "${alice[@]}" ctr-get --total --sum 'many.*'
    warns 'forgot ended programs of user 61002' "${bob[@]}" ctr-get --total many.c1
}

@test "a user whose many programs have stale series costs another none of theirs" {
    let_others_in play ctr-get
    start_countd --size 64K -i 50ms
    "${alice[@]}" play many 60
    "${alice[@]}" play many 1
    for program in {1..30}; do
        "${bob[@]}" play program "job$program" many 30
        "${bob[@]}" play program "job$program" many 1
    done
    eventually grep -q 'user 61002: .* too many stale series' countd.log
    quietly 59 "${alice[@]}" ctr-get --total 'many.c59{}'
    [[ $("${alice[@]}" ctr-get --total --sum --by _forgotten 'many.*') != *true* ]]
}

@test "timers that come to use many buckets do not take countd past --memory" {
    skip_if_sanitized "memory is not malloc's"
    start_countd --memory 32M --size 1M -i 100ms
    # countd has them all while they are small. Later it would refuse some, and need drop none.
    spawn wide growing 9000 1500 600
    eventually prints 9000 ctr-get --total wide.time:count
    eventually grep -q '^State:.*stopped' "/proc/$pid/status"
    kill -CONT "$pid"
    within_limit() {
        (($(anonymous_memory) < 32 * 1024)) || touch exceeded
        grep 'out of memory' countd.log
    }
    eventually within_limit
    eventually warns 'not counted' ctr-get --total wide.time:count
    within_limit
    [ ! -e exceeded ]
    ask /v1/status | holds '.memory < .memory_limit'
}

@test "marks that come faster than countd reads them are a loss, but not of any count" {
    local steps=()
    for number in {1..200}; do steps+=(mark "step $number"); done
    start_countd -i 1h
    play counter job work add 5 "${steps[@]}"
    warns 'play: 136 marks lost' ctr-ls -w 1h -P play
    quietly 5 ctr-get --total job.work
}

@test "no check passes from a mark, if a later one may have been lost" {
    local steps=()
    for number in {1..200}; do steps+=(mark "step $number"); done
    start_countd -i 1h
    start program web counter job errors add 0
    ctr-put -P release mark deploy
    ctr-check --since mark:deploy 'job.errors == 0'
    play program release mark deploy "${steps[@]}"
    run -2 ctr-check --since mark:deploy 'job.errors == 0'
    contains "$output" 'may not be the newest: release has lost later ones'
}

@test "a flood of marks pushes out neither counts nor another program's marks" {
    start_countd -i 5ms --size 64K
    ctr-put -P deploy mark release
    ctr-put add job.work 1
    sampled 2
    ctr-put add job.work 2
    flood() {
        head -c 9000 /dev/urandom | base64 -w 200 | sed 's/^/mark /' | ctr-put -P flood -
        ask '/v1/increase?window=1d&program=flood' | grep 'oldest marks'
    }
    eventually flood
    same "$(history_of job.work | uniq | xargs)" "1 3"
    prints release pick '/v1/marks?program=deploy' '.marks[].text'
}
