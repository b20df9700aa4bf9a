#!/usr/bin/env bats
# The past through the commands: windows, rates, totals and history, from a real countd.
# shellcheck disable=SC2154 # bats sets $stderr

load helpers
load http

# column N COMMAND...: that column of its output, without gaps and repeats, on one line.
column() {
    "${@:2}" | cut -f"$1" | grep -vx -- - | uniq | paste -sd' '
}

# start_with_history STEP...: the steps before "wait" come before countd's first sample.
start_with_history() {
    start program web "$@"
    start_countd -i 50ms
    sampled 2
    resume "$pid"
    sampled
}

@test "--daemon and --direct give the same answers" {
    start program 'a b' label k $'tab\t"ü' help $'two\nlines' counter cache hits add 7 \
        gauge pool size set -4 histogram http body observe 1 observe 70000 \
        timer clang parse observe 5000 counter big one add 9223372036854775807
    start program other counter big one add 9223372036854775807 gauge pool size set 9
    start program gone counter cache hits add 1 gauge pool size set 1
    start_countd
    stop "$pid" KILL
    local options
    for options in '' -a --sum '--format prometheus' '-l k=tab*' "-p $pid" '-o +P99,MAX' \
        '--exclude big.*'; do
        read -ra options <<<"$options"
        set -- -P 'a b' -P other -P gone "${options[@]}"
        prints "$(ctr-ls --direct "$@")" ctr-ls --daemon "$@"
    done
    prints 18446744073709551614 ctr-get --total big.one
    prints 7 ctr-get --daemon $'cache.hits{k="tab\t\\"ü"}'
}

@test "-p picks one process's arena, and never all for a process that has none" {
    start program web counter cache hits add 100
    start_with_history counter cache hits add 7 wait add 2
    prints 9 ctr-get --daemon -p "$pid" cache.hits
    prints 2 ctr-get -w 1h -p "$pid" cache.hits
    run -1 --separate-stderr ctr-get --daemon -p $$ cache.hits
    same "$output" ""
    refuses 2 '-p 2147483647: no such process' ctr-get --daemon -p 2147483647 cache.hits
}

@test "-p takes a worker's pid to countd" {
    start program other counter soak events add 1
    start_indirectly play counter soak events add 2 fork wait
    start_countd
    prints "$pid"$'	2' ctr-ls --daemon -p "$player" -o PID,VALUE
}

@test "-w gives the increase, with what restarted and crashed processes counted" {
    start_with_history counter cache hits add 1000 wait add 1 gauge pool size set 4
    stop "$pid"
    play program web counter cache hits add 20
    run play program web counter cache hits add 300 gauge pool size set 50 crash
    start program web counter cache hits add 4000 gauge pool size set 6
    prints 4321 ctr-get -w 1h cache.hits
    prints 5321 ctr-get --total cache.hits
    prints 4000 ctr-get cache.hits
    prints 6 ctr-get -w 1h pool.size
    prints '4321 6' column 5 ctr-ls -w 1h --sum -P web
}

@test "a window leaves out what came before it" {
    start_with_history counter cache hits wait add 5
    eventually prints 0 ctr-get -w 200ms cache.hits
    prints 5 ctr-get -w 1h cache.hits
}

@test "a statistic over a window is of that window alone" {
    start_with_history timer clang parse observe 900000000 wait observe 1000 observe 2000
    between 870000000 900000000 "$(ctr-get clang.parse:p99)"
    between 1936 2064 "$(ctr-get -w 1h clang.parse:p99)"
    prints $'2\n3000\n1500' ctr-get -w 1h clang.parse:{count,sum,mean}
}

@test "--rate is the increase over the time really covered, and short history is a warning" {
    local began=${EPOCHREALTIME/[.,]/}
    start_with_history counter cache hits add 999999 wait add 1000
    run -0 --separate-stderr ctr-get --rate -w 1h cache.hits
    between "$((1000000000 / (${EPOCHREALTIME/[.,]/} - began)))" 20000 "$output"
    contains "$stderr" 'history covers only'
    sampled 12
    run -0 --separate-stderr ctr-get --rate -w 500ms cache.hits
    same "$stderr" ""
}

@test "with an empty environment, as from cron, a rate comes from the default directory" {
    needs unshare
    local private=(unshare --mount-proc --pid --fork --kill-child)
    [ "$EUID" -eq 0 ] || private+=(--map-root-user)
    "${private[@]}" mount -t tmpfs tmpfs /dev/shm || skip "a private /dev/shm is not allowed here"
    # shellcheck disable=SC2016
    run -0 --separate-stderr timeout 30 "${private[@]}" sh -ec '
        mount -t tmpfs tmpfs /dev/shm
        unset CTR_DIR
        play counter cache hits tick 10 1 wait &
        countd -i 50ms --store store &
        until ctr-get --history --rate cache.hits 2>/dev/null | grep -q "	[1-9]"; do sleep 0.05; done
        env -i "$(command -v ctr-get)" --rate -w 10s cache.hits'
    between 0.01 200 "$output"
}

@test "--history has a line for each sample, and a column for each selector" {
    start_with_history gauge pool size set 4 counter cache hits add 10 wait add 5
    run -0 ctr-get --history cache.hits pool.size
    [[ ${lines[0]} =~ ^[0-9-]{10}T[0-9:.]{15}Z$'\t10\t4'$ ]]
    sort -c <<<"$output"
    prints '10 15' column 2 ctr-get --history cache.hits
    eventually prints 15 column 2 ctr-get --history -w 200ms cache.hits
    contains "$(ctr-get --history -w 1h cache.hits 2>&1)" 'history covers only'
}

@test "--history --rate shows when the counting happened, and no spike at a restart" {
    start_with_history counter cache hits add 1000000 wait add 5
    stop "$pid"
    start program web counter cache hits
    sampled 2
    [[ $(column 2 ctr-get --history --rate cache.hits) =~ ^0\ ([0-9.]+)\ 0$ ]]
    between 0.1 5000 "${BASH_REMATCH[1]}"
}

@test "--history gives a statistic for each interval, or with --total for all time" {
    start_with_history histogram http body observe 30 wait observe 7
    prints 7 column 2 ctr-get --history http.body:max
    prints 30 column 2 ctr-get --history --total http.body:max
    prints '1 2' column 2 ctr-get --history http.body:count
}

@test "--history shows a gap as a gap, and keeps marks out of its rows" {
    start program other counter some thing wait mark unrelated
    local other=$pid
    start_with_history counter cache hits add 1 wait mark $'caches\ton'
    resume "$other"
    kill -STOP "$countd_pid"
    sleep 0.5
    kill -CONT "$countd_pid"
    sampled 2
    run -0 --separate-stderr ctr-get --history cache.hits
    same "$(cut -f2- <<<"$output" | LC_ALL=C sort -u)" $'-\n1'
    [[ $stderr == 'ctr-get: mark: '*'Z web: caches\x09on' ]]
    ctr-get --history --json cache.hits >history
    prints '[null]' uniq <(jq -c 'select(.gap).values' history)
    prints '[1]' uniq <(jq -c 'select(.gap | not).values' history)
    prints $'caches\ton' jq -r '.marks[].text' history
    prints 0 uniq <(ctr-get --history --rate --json cache.hits | jq '.rates[] | values')
}

@test "--history as a table draws the series, in the terminal's character set" {
    start_with_history gauge pool size set 10 wait set 2000 mark grown
    run -0 env LC_ALL=C.UTF-8 ctr-get --history --format table pool.size
    [[ ${lines[0]} == TIME*pool.size*NOTE ]]
    contains "$output" 'web: grown'
    grep -qE '^2,000 │ +(█)+' <<<"$output"
    grep -qE '^   10 │(▁| )+(█)+' <<<"$output"
    grep -qE '^ +(─| )+\^' <<<"$output"
    LC_ALL=C ctr-get --history --format table pool.size | grep -E '^   10 \|[_ ]+#+'
}

@test "--history names what is missing" {
    start counter cache hits histogram body size
    refuses 2 'needs countd' ctr-get --history cache.hits
    start_countd -i 1h
    refuses 1 cache.hats ctr-get --history cache.hits cache.hats
    same "$output" ""
    refuses 2 'has no rate' ctr-get --history --rate body.size:max
    refuses 1 'too few samples' ctr-get --history --rate cache.hits
}
