#!/usr/bin/env bats
# ctr-why, against a real countd. Most histories are scripted, since a busy machine would put its own
# stalls and gaps in a live one. tests/unit/why.c has the noisy changes.
# shellcheck disable=SC2154,SC2016 # start sets $pid, bats $stderr, and jq has its own variables

load helpers
load history

# incident AWK: shop stands still until it marks "deploy" at second 110, but for what the script
# adds. Sets $range to the 25 seconds after the mark.
incident() {
    begin_ago 3600
    script 140 'say("shop level pool.idle 7"); say("shop add http.requests{code=200} " (t ? 0 : 5))
        if (t == 0) say("shop level pool.workers 40")
        if (t == 110) say("shop mark deploy")
        '"$1" | serve_history
    range=(--since 'mark:dep*' -w 25s)
}

@test "a running program's change is set against what came before its mark, and nothing after" {
    start_countd -i 20ms
    start program shop gauge Pool Idle set 7 gauge Pool Workers set 40 wait mark 'deploy 2' set 10 \
        label code 503 counter HTTP Requests tick 1 1000
    sampled 110
    resume "$pid"
    sampled 30

    run -0 --separate-stderr ctr-why --since 'mark:deploy*' -w 500ms -o program,name,before,kind --sort name
    same "$output" $'shop\thttp.requests{code="503"}\t-\tcounter\nshop\tpool.workers\t40\tgauge'
    contains "$stderr" "shop: deploy 2"
}

@test "the series that changed are listed, and no others" {
    incident 'if (t > 110) { say("shop level pool.workers 10"); say("shop add http.requests{code=503} 1000") }'

    run -0 --separate-stderr ctr-why "${range[@]}" -o program,name,before,kind --sort name
    same "$output" $'shop\thttp.requests{code="503"}\t-\tcounter\nshop\tpool.workers\t40\tgauge'
    contains "$stderr" "shop: deploy"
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
            [.marks[].text] == ["deploy"]'

    run -0 --separate-stderr env LC_ALL=C ctr-why "${range[@]}" --format table pool.workers
    [[ ${lines[0]} == *'s from 20'*', against the '*' before' ]]
    same "$(xargs <<<"${lines[1]}")" 'PROGRAM NAME BEFORE DURING CHANGE SCORE HISTORY NOTE'
    [[ ${lines[2]} == 'shop '*' pool.workers '*'****|'*',, '*- ]]
    [[ ${lines[3]} == *'Z shop: deploy' ]]

    run -1 --separate-stderr ctr-why "${range[@]}" pool.idle
    same "$output" ""
    contains "$stderr" "nothing stands out among 1 series"
    run -1 --separate-stderr ctr-why "${range[@]}" pool.idel
    contains "$stderr" "pool.idel"
}

@test "countd's own series are left out, unless they are asked for" {
    incident 'say("countd#1 level countd.arenas " (t > 110 ? 90 : 1))'

    run -1 --separate-stderr ctr-why "${range[@]}" -j
    holds '.series_count == 3' <<<"$output"
    for asked in 'countd.*' '-Pcountd'; do
        prints countd.arenas ctr-why "${range[@]}" -o name "$asked"
    done
}

@test "hundreds of changes are all listed, though not all have their history read" {
    incident 'if (t == 111) for (i = 0; i < 300; i++) say(sprintf("shop add http.errors{route=/%0100d} 500", i))'

    run -0 --separate-stderr ctr-why "${range[@]}" http.errors
    same "${#lines[@]}" 300
    contains "$stderr" "are judged by recent history alone"
    contains "$stderr" "such as http.errors{route="
}

@test "a distribution whose tail alone grows shows as a high quantile" {
    incident 'say("shop spans db.time 1 " (t > 110 ? 92 : 100)); if (t > 110) say("shop spans db.time 90 8")'

    ctr-why "${range[@]}" -j db.time | holds '
        .changes | length == 1, (.[0] | (.statistic | test("p9")), .before < 1.1e6, .during > 80e6)'
}

@test "--at takes in what came just before that time, and -w is its length" {
    incident 'if (t > 110) say("shop level pool.workers 10")'

    ctr-why --at 'mark:dep*' -w 25s -j -P shop | holds '
        [.changes[].name] == ["pool.workers"], .since < .marks[0].time'
    run -1 ctr-why --until 'mark:dep*' -w 25s pool.idle pool.workers
}

@test "the rate of a counter that began late is over the whole range" {
    incident 'if (t >= 120) say("shop add mail.bounced 1000"); if (t == 130) say("shop mark end")'
    local marks=(--since 'mark:dep*' --until mark:end)

    prints 500 ctr-get --rate "${marks[@]}" mail.bounced
    ctr-why "${marks[@]}" -j -n 1 mail.bounced | holds '.changes[0].during == 500'
}

@test "what a death stopped is listed, with any program's marks" {
    incident 'if (t <= 111) say("mailer add mail.sent 1000"); if (t == 111) say("mailer die")'

    run -0 --separate-stderr ctr-why "${range[@]}" -P mailer -o name mail.sent
    same "$output" mail.sent
    contains "$stderr" "shop: deploy"
}

@test "a death is named, and a crowd of starts and exits is only counted" {
    start_countd -i 20ms
    start program job counter Job Runs add 1
    # The range lasts as long as its steps take, and ctr-why needs more history than that.
    sampled 300
    ctr-put mark jobs
    for _ in 1 2 3 4 5 6; do
        play program job counter Job Runs add 1
    done
    stop "$pid" KILL
    sampled 2

    run --separate-stderr ctr-why --since mark:jobs -P job
    contains "$stderr" "6 processes started and 6 exited"
    contains "$stderr" "job: ended without exit() (pid $pid)"
}

@test "too little history, or none, is trouble that says what to do" {
    refuses 2 "needs countd, which is not running" ctr-why
    start_countd -i 20ms
    sampled 3
    run -2 ctr-why
    contains "$output" "too little history to tell what is usual"
    contains "$output" "wait, or try a shorter -w"
    refuses 2 "outside countd's history" ctr-why --at -1h
    refuses 2 "excludes --since and --until" ctr-why --at 03:10 --since 03:00
    refuses 2 "03:70" ctr-why --at 03:70
}
