#!/usr/bin/env bats
# ctr-why, against a real countd. The changes are ones that no load on the machine can blur;
# tests/unit/why.c has the noisy ones.
# shellcheck disable=SC2154,SC2016 # start sets $pid, bats $stderr, and jq has its own variables

load helpers

samples() {
    curl -sf --unix-socket "$CTR_DIR/countd.$EUID.sock" http://localhost/v1/status | jq .samples
}

has_samples() {
    (($(samples) >= $1))
}

let_samples_pass() {
    eventually has_samples $(($(samples) + $1))
}

# incident STEP...: a program stands still for some time, marks "deploy 2", and takes the steps.
# Sets $range to the half second after the mark.
incident() {
    start_countd -i 20ms
    start program shop gauge Pool Idle set 7 gauge Pool Workers set 40 \
        label code 200 counter HTTP Requests add 5 "${before[@]}" wait mark 'deploy 2' "$@"
    let_samples_pass 110
    resume "$pid"
    let_samples_pass 30
    range=(--since 'mark:deploy*' -w 500ms)
}

@test "the series that changed are listed, and no others" {
    incident gauge Pool Workers set 10 label code 503 counter HTTP Requests tick 1 1000

    run -0 --separate-stderr ctr-why "${range[@]}" -o program,name,before,kind --sort name
    same "$output" $'shop\thttp.requests{code="503"}\t-\tcounter\nshop\tpool.workers\t40\tgauge'
    contains "$stderr" "shop: deploy 2"
    prints $'http.requests{code="503"}\tnew' ctr-why "${range[@]}" -o name,change 'http.*'
    prints pool.workers ctr-why "${range[@]}" -o name --kind gauge
    prints pool.workers:min ctr-why "${range[@]}" -o name pool.workers:min
    prints 'http.requests' ctr-why "${range[@]}" -o name --by method 'http.*'
    prints $'busy\t33' ctr-why "${range[@]}" -o name,before -x 'busy = pool.workers - pool.idle'
    same "$(ctr-why "${range[@]}" -n 1 | wc -l)" 1

    # The rate is the one that the other commands give.
    ctr-why "${range[@]}" -j 'http.*' |
        holds --argjson rate "$(ctr-get --rate "${range[@]}" 'http.requests')" '
            .format == "ctr-why", .series_count == 2, .baseline_since < .since, .since < .until,
            (.changes | length == 1), (.changes[0] | .labels.code == "503", .rate, .score >= 1,
                .before == null, .percent == null, (.during / $rate - 1 | fabs < 0.001)),
            [.marks[].text] == ["deploy 2"]'

    run -0 --separate-stderr env LC_ALL=C ctr-why "${range[@]}" --format table pool.workers
    [[ ${lines[0]} == *'s from 20'*', against the '*' before' ]]
    same "$(xargs <<<"${lines[1]}")" 'PROGRAM NAME BEFORE DURING CHANGE SCORE HISTORY NOTE'
    [[ ${lines[2]} == 'shop '*' pool.workers '*'****|'*',, '*- ]]
    [[ ${lines[3]} == *'Z shop: deploy 2' ]]

    run -1 --separate-stderr ctr-why "${range[@]}" pool.idle
    same "$output" ""
    contains "$stderr" "nothing stands out among 1 series"
    run -1 --separate-stderr ctr-why "${range[@]}" pool.idel
    contains "$stderr" "pool.idel"
}

@test "countd's own series are left out, unless they are asked for" {
    incident

    run -1 --separate-stderr ctr-why "${range[@]}" -j
    holds '.series_count == 3' <<<"$output"
    for asked in 'countd.*' '-Pcountd'; do
        run --separate-stderr ctr-why "${range[@]}" -j "$asked"
        holds '.series_count >= 5' <<<"$output"
    done
}

@test "hundreds of changes are all listed, though not all have their history read" {
    local steps=() i long
    printf -v long '%0100d' 0
    for i in {1..300}; do
        steps+=(label route "/$long/$i" counter HTTP Errors add 500)
    done
    incident "${steps[@]}"

    run -0 --separate-stderr ctr-why "${range[@]}" http.errors
    same "${#lines[@]}" 300
    contains "$stderr" "are judged by recent history alone"
}

@test "a histogram whose tail alone grows shows as a high quantile" {
    before=(histogram DB Rows tick 1 100)
    incident histogram DB Rows tick 10 9000

    ctr-why "${range[@]}" -j db.rows | holds '
        [.changes[] | select(.rate | not)] | length == 1,
            (.[0] | (.statistic | test("p9")), .before == 100, .during > 8000)'
}

@test "--at takes in what came just before that time, and -w is its length" {
    incident gauge Pool Workers set 10

    ctr-why --at 'mark:deploy*' -w 500ms -j -P shop | holds '
        [.changes[].name] == ["pool.workers"], .since < .marks[0].time'
    run -1 ctr-why --until 'mark:deploy*' -w 500ms pool.idle
}

@test "the rate of a counter that began late is over the whole range" {
    incident sleep 250 counter Mail Bounced tick 1 1000 sleep 250 mark end
    range=(--since 'mark:deploy*' --until mark:end)

    ctr-why "${range[@]}" -j -n 1 mail.bounced |
        holds --argjson rate "$(ctr-get --rate "${range[@]}" mail.bounced)" \
            '.changes[0].during / $rate - 1 | fabs < 0.001'
}

@test "a death is listed with what it stopped, and any program's marks" {
    before=(counter Mail Sent tick 1 1000)
    incident
    ctr-put mark 'pulling the plug'
    stop "$pid" KILL
    let_samples_pass 30

    run -0 --separate-stderr ctr-why --since 'mark:pulling*' -w 500ms -P shop -o name mail.sent
    same "$output" mail.sent
    contains "$stderr" "shell: pulling the plug"
    contains "$stderr" "shop: ended without exit() (pid $pid)"
}

@test "a crowd of starts and exits is only counted" {
    local jobs=()
    incident
    ctr-put mark jobs
    let_samples_pass 1
    for _ in 1 2 3 4 5 6; do
        play program job counter Job Runs add 1 &
        jobs+=($!)
    done
    wait "${jobs[@]}"
    let_samples_pass 2

    run --separate-stderr ctr-why --since mark:jobs -P job
    contains "$stderr" "6 processes started and 6 exited"
}

@test "too little history, or none, is trouble that says what to do" {
    refuses 2 "needs countd, which is not running" ctr-why
    start_countd -i 20ms
    let_samples_pass 3
    run -2 ctr-why
    contains "$output" "too little history to tell what is usual"
    contains "$output" "wait, or try a shorter -w"
    refuses 2 "outside countd's history" ctr-why --at -1h
    refuses 2 "excludes --since and --until" ctr-why --at 03:10 --since 03:00
    refuses 2 "03:70" ctr-why --at 03:70
}
