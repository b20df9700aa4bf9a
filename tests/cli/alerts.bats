#!/usr/bin/env bats
# ctr-check as an alert: --for, --state, past(), time_to() and hung timers.
# shellcheck disable=SC2154,SC2016 # the helpers set $pid and $epoch; awk and jq expand later
load helpers
load history
load servers

@test "--for reports a breach that has lasted, and not one that let up for a single sample" {
    begin_ago 3600
    script 1800 'say("web level queue.length " (t >= 600 && t != 1200 ? 500 : 5))' | serve_history
    run -0 ctr-check --at "@$((epoch + 899))" --for 5m 'queue.length < 100'
    same "$output" ''
    run -1 ctr-check --at "@$((epoch + 900))" --for 5m 'queue.length < 100'
    same "$output" "web: 'queue.length < 100' fails: 500 against 100"
    run -0 ctr-check --at "@$((epoch + 1377))" --for 5m -v 'queue.length < 100'
    contains "$output" 'not yet for long enough'
    run -1 ctr-check --at "@$((epoch + 1501))" --for 5m 'queue.length < 100'
    refuses 2 'whether it has for 1h is not known' ctr-check --at "@$((epoch + 100))" --for 1h 'queue.length < 1'
    refuses 2 'excludes --direct' ctr-check --direct --for 1m 'queue.length < 1'
}

@test "an incident that flaps for an hour sends two mails, though countd restarts in it" {
    begin_ago 14400
    script 10800 'bad = t >= 1800 && (t < 3000 || (t < 6600 && t % 600 >= 400) || (t >= 5000 && t < 5900))
        if (t == 4000) say("countd stop"); if (t == 4015) say("countd start")
        say("web add http.requests{code=200} 10"); if (bad) say("web add http.requests{code=503} 5")' | serve_history
    local minute alert=(-w 1m --for 10m 'http.requests{code~"5*"} / http.requests < 0.01') with without
    for minute in $(seq 15 170); do
        with=0 without=0
        at $((minute * 60)) --state state "${alert[@]}" >mail 2>&1 || with=$?
        at $((minute * 60)) "${alert[@]}" >/dev/null 2>&1 || without=$?
        same "$with" "$without"
        [ ! -s mail ] || echo "$minute $(grep -o 'fails\|holds\|judged' mail)" >>mails
    done
    same "$(<mails)" $'41 fails\n121 holds'
}

@test "--state tells of trouble once, of its end, and of a group that has gone" {
    local check=(ctr-check --state state 'queue.length < 10')
    run -2 "${check[@]}"
    contains "$output" 'no series matches'
    run -2 "${check[@]}"
    same "$output" ''
    start program a gauge Queue Length set 1
    start program b gauge Queue Length set 20
    run -1 "${check[@]}"
    same "$output" "b: 'queue.length < 10' fails: 20 against 10
'queue.length < 10' can be judged again"
    stop "$pid"
    run -0 "${check[@]}" -j
    holds '.verdict == "cleared" and (.text | contains("have gone"))' <<<"$output"
    prints '' "${check[@]}"
    run -2 ctr-check --state other -w 1m 'a.b < 1' 'c.d < 1'
    same "${#lines[@]}" 1
    echo 'my notes' >state
    refuses 2 'left alone' "${check[@]}"
    same "$(<state)" 'my notes'
    refuses 2 'not a regular file' ctr-check --state /dev/null 'queue.length < 10'
}

@test "runs at once print a change once, and one that is killed or cannot print leaves it" {
    start gauge Queue Length set 20 wait set 1
    local check=(ctr-check --state state 'queue.length < 10') call runs=()
    run -2 bash -c '"$@" >/dev/full' - "${check[@]}"
    for _ in {1..12}; do
        "${check[@]}" >>mails 3>&- &
        runs+=($!)
    done
    wait "${runs[@]}" || true
    same "$(<mails)" "play: 'queue.length < 10' fails: 20 against 10"
    needs_tracing
    resume "$pid"
    cp state failing
    for call in flock write write:when=2 fsync /^rename; do
        cp failing state
        run -137 strace -o /dev/null -e "inject=${call%%:*}:signal=KILL${call#"${call%%:*}"}" "${check[@]}"
        run -0 "${check[@]}"
        contains "$output" holds
        prints '' "${check[@]}"
    done
}

@test "past() agrees with a real Prometheus's offset" {
    begin_ago 10800
    script 7200 'say("web add jobs.done " int(rand() * 50)); say("web level queue.length " int(rand() * 1000))' >played
    serve_history <played
    awk '$3 == "add" { total += $5; print "jobs_done", total, $1 }' played >samples
    awk '$3 == "level" { print "queue_length", $5, $1 } END { print "# EOF" }' played >>samples
    serve_samples samples
    local ours theirs end
    for end in 4000 5555 7200; do
        while IFS='|' read -r ours theirs; do
            theirs=$(at=$((epoch + end)) promql "$theirs")
            [[ $theirs == [0-9]* ]]
            run -0 at "$end" -w 5m "$ours - $theirs < 0.000001" "$theirs - $ours < 0.000001"
        done <<'END'
past(queue.length, 1h)|queue_length offset 1h
past(queue.length:max, 17m)|max_over_time(queue_length[5m] offset 17m)
past(jobs.done, 1h)|jobs_done offset 1h - jobs_done offset 65m
past(rate(jobs.done), 90s)|(jobs_done offset 90s - jobs_done offset 390s) / 300
END
    done
    prints "$(awk -v time=$((epoch + 400)) '$1 == time && $3 == "level" { print $5 }' played)" \
        ctr-get --at "@$((epoch + 4000))" -x 'past(queue.length, 1h)'
}

@test "past() goes by groups, and is trouble where history does not reach" {
    begin_ago 3600
    script 1200 'say("web add hits{route=a} 1"); if (t > 900) { say("web add hits{route=b} 2"); say("new add hits{route=a} 1") }' |
        serve_history
    run -1 at 1200 -P web -w 1m --by route 'hits <= 1.5 * past(hits, 10m)'
    same "$output" "web{route=\"b\"}: 'hits <= 1.5 * past(hits, 10m)' fails: 120 against 0 (past(hits, 10m) is 0)"
    refuses 2 'there was no such series then' at 1200 -w 1m 'hits <= 9 * past(hits, 10m)'
    refuses 2 "outside countd's history" at 1200 -w 1m 'hits <= past(hits, 1d)'
    refuses 2 'covers only' at 1200 -P web -w 10m 'hits <= 9 * past(hits, 15m)'
    refuses 2 'with its unit' ctr-check 'hits <= past(hits, 10)'
    refuses 2 'a comma and a duration' ctr-check 'hits <= past(hits)'
    refuses 2 'not for each step' ctr-get --history -w 1m --until "@$((epoch + 1200))" -x 'past(hits, 1m)'
}

@test "time_to() is when the peaks of a saw-tooth will reach the level" {
    begin_ago 90000
    # Each disk gains 1,000 a minute. Every four hours one is cleaned of all that, and one of 200,000.
    script 86400 'if (t % 60) continue; filled = t / 60 * 1000; teeth = int((t + 3600) / 14400)
        say("df set used{disk=leaky} " 1000000 + filled - teeth * 200000)
        say("df set used{disk=level} " 1000000 + filled - teeth * 240000)
        say("df level free " 9000000 - filled + (t == 30000 ? -5000000 : 0) + (t > 50000 ? 600000 : 0))' | serve_history
    # By playing on: 2,000,000 at 86,400 s + 238,800 s, and 0 after 8,160 minutes.
    local leaky=$(($(awk 'BEGIN { for (t = 86400; 1000000 + t / 60 * 1000 - int((t + 3600) / 14400) * 200000 < 2000000; t += 60); print t - 86400 }')))
    run -0 at 86400 -w 1d "time_to(used{disk=leaky}, 2000000) > ${leaky}s - 5h" \
        "time_to(used{disk=leaky}, 2000000) < ${leaky}s + 5h" 'time_to(used{disk=level}, 2000000) > 10000d' \
        'time_to(free, 0) > 8100m' 'time_to(free, 0) < 8220m'
    run -1 at 86400 -w 1d --by disk --for 1h 'time_to(used, 2000000) > 1w'
    [[ $output == 'df{disk="leaky"}: '*' against 7d' ]]
    prints inf ctr-get --until "@$((epoch + 86400))" -w 1d -x 'time_to(free, 10000000)'
    refuses 2 'needs a range' ctr-check 'time_to(free, 0) > 1d'
    refuses 2 'too few samples' at 86400 -w 2s 'time_to(free, 0) > 1d'
    refuses 2 'one side is a time' at 86400 -w 1d 'time_to(free, 0) > 5'
}

@test "a store's file gives past(), time_to() and --for too" {
    begin_ago 7200
    script 3600 'say("df level used " t); say("web add hits " (t > 3000 ? 5 : 1))' | play-history store
    run -0 at 3600 -f store -w 10m 'time_to(used, 7200) > 59m' 'time_to(used, 7200) < 61m' 'hits == 5 * past(hits, 30m)'
    run -1 ctr-check -f store --at "@$((epoch + 3600))" --for 10m 'used < 3000'
    run -0 ctr-check -f store --at "@$((epoch + 3600))" --for 11m 'used < 3000'
}

@test "spans that hang count as the time since they opened, and abandoned ones do not" {
    begin_ago 3600
    script 1200 'if (t == 100) { say("leaky open http.time 3"); say("restarted#1 open http.time 3") }
        if (t <= 300) { say("leaky spans http.time 2 10"); say("restarted#1 spans http.time 2 10")
            say("sudden spans http.time 2 10"); say("later spans http.time 2 10") }
        if (t == 300) say("sudden open http.time 8")
        if (t == 400) say("restarted#1 die")
        if (t == 600) { say("later open http.time 1"); say("restarted#2 open http.time 2") }
        if (t == 1200) say("leaky add a.b 1")' | serve_history
    run -1 at 1200 -w 1m -j 'http.time:p99 < 100ms'
    holds -s 'map([.program, .left]) == [["later", 600e9], ["restarted", 600e9], ["sudden", 900e9]]' <<<"$output"
    run -0 at 1200 -w 1m 'http.time:max < 1h' 'http.time:mean <= 15m' 'http.time:min < 1ms' 'http.time:count == 0'
    run -0 at 310 -w 1m 'http.time:p99 < 100ms'
}

@test "a real server that hangs is broken, through countd and directly" {
    start_countd -i 100ms
    start program web timer HTTP Time span 1 open 8
    eventually run -1 ctr-check -w 500ms 'http.time:p99 < 100ms'
    contains "$output" 'spans are hung'
    run -1 ctr-check --direct -w 200ms 'http.time:mean < 100ms'
}

@test "age() of :set finds a collector that has stopped" {
    begin_ago 3600
    script 1800 'if (t <= 600) say("df set disk.used 40"); say("df level a.b 1")' | serve_history
    run -0 at 1199 -w 1m 'disk.used < 90' 'age(disk.used:set) < 10m'
    run -1 at 1200 -w 1m 'disk.used < 90' 'age(disk.used:set) < 10m'
    refuses 2 'only a value has' at 1200 -w 1m 'age(a.b:set) < 10m'
    ctr-put -P probe set room.heat 21
    run -0 ctr-check 'age(room.heat:set) < 10m'
    (($(ctr-get room.heat:set | cut -d. -f1) >= EPOCHSECONDS - 600))
}

@test "the breach of a program that has not run in the range says how to forget it" {
    begin_ago 3600
    script 1200 'if (t < 100) say("old add job.work 1"); if (t == 100) say("old exit"); say("idle add job.work 0")' |
        serve_history
    run -1 at 1200 -w 5m 'job.work > 0'
    [[ ${lines[0]} == idle:*'against 0' && ${lines[1]} == old:*'ctr-rm --forget -P old' ]]
    ctr-rm --forget -P old
    run -1 at 1200 -w 5m 'job.work > 0'
    [[ $output == idle:*'against 0' ]]
}
