#!/usr/bin/env bats
# ctr-diff --around and --against.
# shellcheck disable=SC2154,SC2016 # the helpers set $pid and $stderr; awk has its own $1

load helpers
load http

# The store of 16 hours of the manual's program web, whose /search was slow from 03:10 to 03:20.
start_last_night() {
    # In this zone it is now about noon.
    TZ=$(printf 'XXX%+d' $((10#$(date -u +%H) - 12)))
    export TZ
    last-night store
    start_countd --store store
}

# traffic SLOW: steps for a while of web's three routes, in which /search takes SLOW times as long.
traffic() {
    local route i
    for route in login search cart; do
        steps+=(label route "/$route" timer HTTP Time)
        for ((i = 0; i < 300; i++)); do
            steps+=(observe $(((4000 + RANDOM % 500 + (i % 20 ? 0 : 20000)) * 1000)))
            [ $route != search ] || ((i % 20)) || steps[-1]=$((steps[-1] * $1))
        done
    done
}

@test "a deploy that triples one route's p99 is shown with that route first" {
    local steps=(program web counter HTTP Rare wait add 1 counter HTTP Requests add 900)
    traffic 1
    steps+=(wait counter HTTP Rare add 5 counter HTTP Requests add 950 counter Cache Flushes add 1)
    traffic 3
    start "${steps[@]}"
    start_countd -i 50ms
    sampled 2
    resume "$pid"
    sampled 2
    ctr-put -P deploy mark 'deploy 1.4'
    resume "$pid"
    ctr-put -P host add 'process.cpu_ns{command="tar"}' 90000000
    sampled 2
    run -0 --separate-stderr ctr-diff --around 'mark:deploy*' -o name,percent
    [[ ${lines[0]} =~ ^'http.time{route="/search"}:p99'$'\t'(1[89]|2[01])[0-9] ]]
    [[ $output != *countd* && ${lines[-1]} == process.cpu_ns* ]]
}

@test "errors that stop with a deploy have fallen to 0, and those that begin with it are judged" {
    start_countd -i 50ms
    sampled 2
    play program web label code 500 counter HTTP Errors add 1
    sampled 2
    ctr-put mark deploy
    start program web label code 503 counter HTTP Errors add 5
    play program fresh label code 503 counter HTTP Errors add 5
    sampled 2
    prints 0 ctr-diff --around mark:deploy -l code=500 --unchanged -o after
    run -1 ctr-diff --around mark:deploy -P web -l code=503 --limit 'http.errors<=+0'
    run -1 --separate-stderr ctr-diff --around mark:deploy -P web -P fresh --limit 'http.errors<=+0' \
        -o program,limit --sort program
    same "$output" $'fresh\tnew\nweb\tbroken\nweb\theld'
}

@test "--around compares the time after with the time before, as rates" {
    start_last_night
    run -0 --separate-stderr ctr-diff --around 03:10 --json
    holds '.changes[0:3] | all(.labels.route == "/search")' <<<"$output"
    holds '.changes[] | select(.kind == "gauge") | .statistic == "mean" and .before < 5 and .after > 5' <<<"$output"
    holds '.changes[] | select(.labels.code == "503") | [.before, .after] == [0, 12000]' <<<"$output"
    run -1 ctr-diff --around 03:10 --limit 'http.time:p99<=+50%'
    run -0 ctr-diff --around 'mark:deploy*' -w 30m --limit 'http.time:p99<=+10%' \
        --limit 'sum(http.requests)>=-10%' --limit 'http.requests{code="503"}==0'
    prints $'http.time{route="/search"}:p99\t4e+06' awk '{ printf "%s\t%.0e", $1, $2 }' \
        < <(ctr-diff --around 03:20 -s http.time:p99 -o name,after)
}

@test "--against compares a range with the same range before" {
    start_last_night
    prints $'0\t6000' ctr-diff --since 03:10 -w 5m --against 1h -l code=503 -o before,after
    prints $'6000\t0' ctr-diff --since 04:10 --until 04:15 --against 1h -l code=503 -o before,after
    run -1 --separate-stderr ctr-diff --since 03:10 -w 5m --against 1h --by route -s errors \
        -x 'errors = http.requests{code="503"} / http.requests' --limit 'errors<=+0.01'
    contains "$stderr" 'errors{route="/search"} rose from 0 to 0.1'
    run -0 ctr-diff -w 2h --against 3h --limit 'sum(http.requests)<=+10%'
}

@test "a store's file answers as countd does, and two stores compare by their totals" {
    start_last_night
    ctr-diff --around 03:10 >around
    ctr-diff --since 03:10 -w 5m --against 1h >against
    ctr-save old.store
    play program web label code 503 label route /search counter HTTP Requests add 7
    sampled
    ctr-save new.store
    stop "$countd_pid"
    ctr-diff -f store --around 03:10 | diff around -
    ctr-diff -f old.store --since 03:10 -w 5m --against 1h | diff against -
    run -1 ctr-diff -f store --around 03:10 --limit 'http.time:p99<=+50%'
    prints $'12000\t12007' ctr-diff -P web -o before,after old.store new.store
    run -1 ctr-diff --limit 'http.requests<=+6' old.store new.store
}

@test "ranges that cannot be compared are refused" {
    refuses 2 'needs countd' ctr-diff --around 03:10
    refuses 2 '--against needs a range' ctr-diff --against 1d
    refuses 2 'cannot go with --against' ctr-diff --around 03:10 --against 1d
    refuses 2 'cannot go with it' ctr-diff --exec --around 03:10 true true
    refuses 2 'no rate(), past() or time_to()' ctr-diff --around 03:10 -x 'past(a.b, 1h)'
    refuses 2 'takes no file' ctr-diff --around 03:10 before
    start_last_night
    refuses 2 'no mark' ctr-diff --around 'mark:release*'
    refuses 2 'would overlap' ctr-diff -w 1h --against 10m
    refuses 2 'history' ctr-diff -w 1h --against 2d
    refuses 2 'history' ctr-diff -w 1h --against 2d --limit 'http.requests>=0'
    run -2 --separate-stderr ctr-diff --around -2m --limit 'http.requests{code="503"}<=+0'
    contains "$stderr" 'AFTER has only'
}
