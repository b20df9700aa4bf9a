#!/usr/bin/env bats
# Reading a store's file with -f, and what ctr-save puts in one. sources.bats compares the answers.
# shellcheck disable=SC2154,SC2030,SC2031 # the helpers set $pid, and each test has its own $CTR_DIR
load helpers
load countd

# A store in which web has counted 7 and then 5 more, with $between in between.
make_store() {
    start_countd -i 20ms --store store
    start program web counter cache hits add 7 wait mark deploy add 5 \
        label user carol counter logins failed add 3
    sampled 2
    between=@${EPOCHREALTIME/,/.}
    sampled
    resume "$pid"
    sampled 2
    stored
}

# Everything that a store's file holds, with what is compressed in it expanded.
contents() {
    store-bytes "$1" | tr -c '[:print:]' '\n'
}

@test "a store is read with no countd, no arena and no right to write, and is left as it was" {
    make_store
    stop "$countd_pid"
    stop "$pid"
    chmod 400 store
    local before
    before=$(stat -c '%Y %s' store && cksum store)
    export CTR_DIR=/nowhere
    prints 12 ctr-get -f store cache.hits
    prints 12 ctr-get -f store --total cache.hits
    prints 5 ctr-get -f store --since "$between" cache.hits
    prints 7 ctr-get -f store --at "$between" cache.hits
    ctr-check -f store 'cache.hits == 12'
    prints 'cache.hits 12' eval "ctr-watch -f store -c 1 -o name,value cache.hits | xargs"
    same "$(stat -c '%Y %s' store && cksum store)" "$before"
}

@test "now is a store's last sample, whatever this machine's clock says" {
    needs faketime
    skip_if_sanitized "faketime cannot be preloaded"
    make_store
    stop "$countd_pid"
    prints 12 faketime '+3 years' ctr-get -f store --since -1h cache.hits
    prints 12 faketime '-3 years' ctr-get -f store -w 1h cache.hits
    run -0 --separate-stderr ctr-get -f store --since "$between" --until @4000000000 cache.hits
    contains "$stderr" 'so the range ends at'
}

@test "what was counted after the last sample is in the store's answers" {
    start_countd -i 1h --store store
    play counter cache hits add 7
    prints 7 ctr-get --total cache.hits
    prints 7 eval 'ctr-save saved && ctr-get -f saved --total cache.hits'
    stop "$countd_pid"
    prints 7 ctr-get -f store --total cache.hits
}

@test "a store that is rewritten again and again is read whole each time" {
    start counter cache hits tick 1 1 many 300
    start_countd -i 1ms --size 64K --store store
    eventually ctr-get -f store --total cache.hits
    local total last=0
    for _ in {1..150}; do
        total=$(ctr-get -f store --total cache.hits 2>&1)
        ((total >= last))
        last=$total
    done
    ((last > 0))
}

@test "a missing series in a store gets the usual hints" {
    make_store
    refuses 1 'did you mean cache.hits?' ctr-get -f store cache.hit
    refuses 1 'did you mean cache.hits?' ctr-get -f store --since "$between" cache.hit
    stop "$pid"
    sampled 2
    stored
    refuses 1 '--total' ctr-get -f store cache.hits
}

@test "a store that is not read by itself, or not from a file, gets a message that says so" {
    make_store
    refuses 2 'a store, which is read only as the one file' ctr-ls -f - <store
    refuses 2 'a store, which is read only as the one file' ctr-ls -f store -f store
    ctr-ls --json >snapshot
    refuses 2 "the past comes from countd or a store's file" ctr-get -f snapshot --since -1h cache.hits
}

@test "a damaged store gives the right answer or an error that names it, whatever byte is hit" {
    make_store
    ctr-save whole
    local size offset
    size=$(stat -c %s whole)
    RANDOM=1
    for _ in {1..40}; do
        offset=$((4096 + RANDOM % (size - 4096)))
        cp whole damaged
        poke damaged "$offset" damage
        ((RANDOM % 3)) || truncate -s "$offset" damaged
        run --separate-stderr ctr-get -f damaged --total cache.hits
        if [ "$status" = 0 ]; then
            same "$output" 12
        else
            same "$status" 2
            contains "$stderr" 'ctr-get: damaged: '
            echo >>refused
        fi
    done
    [ -s refused ]
    head -c 100 whole >short
    refuses 2 'short: damaged' ctr-ls -f short
}

@test "a store made to take great time or memory is refused" {
    local kind
    for kind in zeros series users page; do
        store-bytes --hostile "$kind" hostile
        (($(stat -c %s hostile) < 200000))
        refuses 2 'hostile: damaged: it takes far more time or memory' ctr-ls -f hostile
    done
}

@test "ctr-save holds only the series, the programs and the range that were named" {
    make_store
    play program secret_job counter secret thing add 1 mark 'secret mark'
    sampled
    ctr-save all
    contents all >text
    grep -q secret_job text && grep -q 'secret mark' text && grep -q carol text || false

    ctr-save -P web of-web
    contents of-web >text
    run -1 grep secret text
    ctr-save 'cache.*' of-cache
    contents of-cache >text
    run -1 grep -E 'secret|carol|logins' text
    prints 12 ctr-get -f of-cache --total cache.hits

    ctr-save --until "$between" early
    contents early >text
    run -1 grep -E 'secret|carol|deploy' text
    prints 7 ctr-get -f early cache.hits
    prints 7 ctr-get -f early --total cache.hits

    ctr-save --since mark:secret* late
    contents late >text
    run -1 grep deploy text
    prints 12 ctr-get -f late --total cache.hits
    refuses 2 'outside' ctr-get -f late --at "$between" cache.hits
}

@test "a process that was running at the end of a saved range is live in it, or is a loss" {
    make_store
    stop "$pid"
    sampled 2
    ctr-save --until "$between" early
    prints 7 ctr-get -f early cache.hits
    for _ in {1..10}; do play program web counter cache hits add 1; done
    start program web counter cache hits add 1
    sampled 2
    ctr-save --until "$between" early
    run -2 ctr-check -f early 'cache.hits < 5'
    run --separate-stderr ctr-get -f early cache.hits
    contains "$stderr" 'forgotten'
    prints 7 ctr-get -f early --total cache.hits
}

@test "ctr-save gives a user nothing of another's" {
    let_others_in play ctr-save
    start_countd -i 20ms --store store
    "${bob[@]}" play program bobs label key "$(printf %0399d 0)" counter bobs refused \
        timer bobs time noted 1 bobs-note mark bobs-mark
    CTR_MODE=644 "${bob[@]}" play program open counter cache hits add 20
    "${alice[@]}" play program hers counter cache hits add 1
    eventually prints 21 ctr-get --total cache.hits
    "${alice[@]}" ctr-save - >saved
    prints 21 ctr-get -f saved --total cache.hits
    contents saved >text
    run -1 grep bobs text
    ctr-save - 2>/dev/null >roots
    contents roots >text
    grep -q bobs-note text
}

@test "countd goes on from a backup, and counts nothing twice" {
    make_store
    CTR_KEEP=1 play program web counter cache hits add 100
    eventually prints 112 ctr-get --total cache.hits
    ctr-save backup
    stop "$countd_pid"
    cp backup store
    start_countd --store store
    prints 112 ctr-get --total cache.hits
    prints 7 ctr-get --at "$between" cache.hits
}

@test "ctr-save leaves the file as it was if it fails, and makes a new one private" {
    echo kept >file
    refuses 2 'needs countd' ctr-save file
    make_store
    refuses 1 "no series matches 'no.such'" ctr-save no.such file
    refuses 1 'no series' ctr-save -P nobody file
    refuses 2 'outside' ctr-save --until 2001-01-01 file
    prints kept cat file
    refuses 2 'in use by a countd' ctr-save store
    refuses 2 'looks like a selector' ctr-save 'cache.*'
    refuses 2 'expected a file' ctr-save
    refuses 2 'cannot save /dev/full' ctr-save /dev/full
    ctr-save new
    prints 600 stat -c %a new
    prints '' find . -name '.ctr-save.*'
}
