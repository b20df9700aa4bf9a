#!/usr/bin/env bats
# The tutorial, run as printed on a countd that remembers last night, and the answers that it gives.
# shellcheck disable=SC2154,SC2016 # the helpers set $pid; jq and awk expand later
load helpers
load manual

setup_file() {
    # A zone in which it is now between noon and one, whenever the test runs.
    export TZ="NOON$((10#$(date -u +%H) - 12))"
    "$CTR_BUILD/tests/programs/last-night" "$BATS_FILE_TMPDIR/store"
}

setup() {
    common_setup
    cp "$BATS_FILE_TMPDIR/store" "$CTR_DIR/countd.$EUID.store"
    start_countd --size 128K
    start program web label code 200 label route /login counter HTTP Requests add 1 tick 10 1 \
        label route /login timer HTTP Time span 1 gauge ThreadPool 'Queued Tasks' set 99999 set 3
}

# recipe HEADING: runs the command under the tutorial's heading that starts so.
recipe() {
    local command
    command=$(examples <(sed -n "/^\.Ss $1/,/^\.Ed/p" "$SOURCE/man/libcounter.7"))
    [ -n "$command" ] && eval "$command"
}

@test "every example of the tutorial runs" {
    skip_if_sanitized "a plain program cannot load the library"
    examples "$SOURCE/man/libcounter.7" >examples.sh
    use_build_as_installed
    pid=$pid timeout 120 bash -exo pipefail examples.sh 3>&- </dev/null
}

@test "the examples of ctr-why(1) run, and find nothing or something" {
    local command
    examples "$SOURCE/man/ctr-why.1" >examples.sh
    same "$(wc -l <examples.sh)" 4
    while read -r command; do
        run eval "$command"
        ((status < 2))
    done <examples.sh
}

@test "the alert is silent while all is well, and says why when it is not" {
    run -0 recipe 'Mail me'
    same "$output" ''
    start program web label code 502 label route /login counter HTTP Requests add 5000
    run -1 recipe 'Mail me'
    contains "$output" 'http.requests{code~"5*"} is 5,000'
}

@test "requests a second, by code" {
    recipe 'Requests a second' | awk '$1 == 200 && $2 > 100 && $2 < 135 { found = 1 } $1 != 200 && $2 { other = 1 } END { exit !found || other }'
}

@test "the p99 by route, between clock times and since the deploy" {
    recipe 'The p99 by route' | awk '{ printf "%s %.0f ", $1, $2 / 2e7 }' >during
    [[ $(<during) =~ ^/login\ 0\ /search\ (39|40|41)\ $ ]] || same "$(<during)" '/login 0 /search 40'
    recipe 'The same since' | awk '$2 > 3.8e6 && $2 < 4.2e6 { quick++ } END { exit quick != 2 }'
}

@test "a gauge's peak of one second survives in the tier of minutes" {
    prints 940 recipe "A gauge's peak"
    ctr-get --history --since 03:00 --until 03:30 -j threadpool.queued_tasks | holds -s 'length == 31'
}

@test "the busiest counters are counters" {
    run -0 --separate-stderr recipe 'The ten busiest'
    [[ ${lines[0]} == web*'http.requests{code="200",route="/login"}'* && $output != *gauge* ]]
}

@test "what changed at 03:10" {
    run -0 --separate-stderr recipe 'What changed'
    contains "$output" 'http.requests{code="503",route="/search"}'
    contains "$output" 'http.time{route="/search"}:p'
    [[ $output != */login* ]]
}

@test "a day's chart fits the terminal, and keeps the spike" {
    run -0 --separate-stderr recipe 'The whole day'
    ((${#lines[@]} < 90))
    same "$(awk 'length > 80 && !/^2/' <<<"$(LC_ALL=C recipe 'The whole day' 2>/dev/null)")" ''
    grep -qE '^940 ' <<<"$output"
}

@test "adjacent ranges add up across the tiers, and an edge that they move far is a warning" {
    local edges=('yesterday 23:00' 03:15:30 08:00 "@$((EPOCHSECONDS - 600))" "@$((EPOCHSECONDS - 60))") i sum=0
    for i in 0 1 2 3; do
        sum=$((sum + $(ctr-get --since "${edges[i]}" --until "${edges[i + 1]}" http.requests)))
    done
    prints "$sum" ctr-get --since "${edges[0]}" --until "${edges[4]}" http.requests
    prints 12000 ctr-get --since 03:10 --until 03:20 'http.requests{code="503"}'
    run -0 --separate-stderr ctr-get --since 03:10:40 --until 03:12 'http.requests{code="503"}'
    same "$output" 2400
    [ -n "$stderr" ]
}
