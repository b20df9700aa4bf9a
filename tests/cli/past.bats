#!/usr/bin/env bats
# --since, --until, --at and --step through the commands, from a real countd.
# shellcheck disable=SC2154,SC2016 # the helpers set $pid; jq expands later
load helpers

# Adds to $times a moment that has a sample on either side, and no counting between those.
note_time() {
    sampled 2
    times+=("@${EPOCHREALTIME/,/.}")
    sampled
}

# Three spells of work, between the four $times.
make_history() {
    times=()
    start_countd -i 25ms
    start program web label code 200 counter HTTP Requests add 1000 gauge Pool Size set 5 wait \
        label code 200 counter HTTP Requests add 10 timer HTTP Time observe 1000 gauge Pool Size set 90 wait \
        set 7 mark 'deploy 1.4' wait \
        label code 500 counter HTTP Requests add 200 timer HTTP Time observe 5000000 wait \
        label code 200 counter HTTP Requests add 3000 gauge Pool Size set 6
    note_time
    resume "$pid"
    sampled 2
    resume "$pid"
    note_time
    resume "$pid"
    note_time
    resume "$pid"
    note_time
}

@test "a range has what was counted in it, and adjacent ranges add up" {
    make_history
    prints $'10\n7' ctr-get --since "${times[0]}" --until "${times[1]}" http.requests pool.size
    prints $'200\n5000000' ctr-get --since "${times[1]}" --until "${times[2]}" http.requests http.time:max
    prints 3000 ctr-get --since "${times[2]}" http.requests
    prints 3210 ctr-get --since "${times[0]}" --until 2100-01-01 http.requests
    prints $'200\t10\n500\t200' ctr-get --since "${times[0]}" --until "${times[2]}" --by code http.requests
    prints 200 ctr-ls --since "${times[1]}" --until "${times[2]}" -o value 'http.requests{code=500}'
    prints 200 ctr-watch -c 1 --since "${times[1]}" --until "${times[2]}" -o value 'http.requests{code=500}'
    ctr-check --since "${times[0]}" --until "${times[1]}" 'http.requests{code=500} == 0'
    run -1 ctr-check --since "${times[1]}" 'http.requests{code=500} == 0'
    ctr-get -j --since "${times[1]}" --until "${times[2]}" http.requests |
        holds "def seconds: (.[:19] + \"Z\" | fromdate) + (\"0\" + .[19:26] | tonumber);
            (.since | seconds) <= ${times[1]#@} and (.until | seconds) <= ${times[2]#@} and
            ((.until | seconds) - (.since | seconds) - .window / 1e9 | fabs) < 0.02"
}

@test "-w is placed by either end, and --at gives totals and gauges as they stood" {
    make_history
    local length
    length=$(awk "BEGIN { printf \"%.6f\", ${times[2]#@} - ${times[1]#@} }")
    prints 200 ctr-get --since "${times[1]}" -w "$length" http.requests
    prints 200 ctr-get --until "${times[2]}" -w "$length" http.requests
    prints $'1010\n7' ctr-get --at "${times[1]}" http.requests pool.size
    prints 5 ctr-ls --at "${times[0]}" -o value pool.size
    ctr-check --at "${times[2]}" 'http.requests == 1210'
}

@test "a gauge has its peak and its rate over a range" {
    make_history
    prints $'5\n90\n7' ctr-get --since "${times[0]}" --until "${times[1]}" pool.size:min pool.size:max pool.size
    prints 90 ctr-ls --since "${times[0]}" --sum --kind gauge -P web -o value '*:max'
    prints 'http.time:max' ctr-ls --since "${times[0]}" --sum -P web -o name '*:max'
    refuses 1 'name it in full, or add --kind gauge' ctr-get --since "${times[0]}" 'pool.*:max'
    ctr-get -j --rate --since "${times[0]}" --until "${times[1]}" pool.size | holds '(.rate * .window / 1e9 - 2 | fabs) < 0.01'
    refuses 1 'only over a range' ctr-get pool.size:max
}

@test "a mark is a time, whichever program made it" {
    make_history
    prints 3200 ctr-get --since 'mark:deploy*' http.requests
    ctr-put mark 'deploy 1.5'
    prints 0 ctr-get --since 'mark:deploy*' http.requests
    prints 3200 ctr-get --since 'mark:deploy 1.4' --until 'mark:*1.5' http.requests
    refuses 2 "no mark matches; the newest is 'deploy 1.5'" ctr-get --since mark:release http.requests
}

@test "a history by steps has a line for each, and groups and expressions too" {
    make_history
    ctr-get --history --step 100ms --since "${times[0]}" --until "${times[3]}" -j --rate http.requests >steps
    ctr-get --history --since "${times[0]}" --until "${times[3]}" -j --rate http.requests >samples
    (($(wc -l <steps) > 1 && $(wc -l <steps) < $(wc -l <samples)))
    ctr-get --history --step 100ms --since "${times[0]}" -j -x 'http.requests' pool.size:max |
        holds -s '(map(.values[1] // 0) | add) == 3210 and (map(.values[0] // 0) | max) == 90'
    ctr-get --history --since "${times[0]}" -j --by code -x 'http.requests' |
        holds -s 'map(select(.gap | not)) | group_by(.labels.code) | map(map(.values[0] // 0) | add) == [3010, 200]'
}

@test "a range that countd does not have is an error that names what there is" {
    start counter A B
    refuses 2 'the past needs countd' ctr-get --since -1h a.b
    start_countd -i 1h
    refuses 2 "$(date -u +%Y)" ctr-get --since 2020-01-01 --until 2020-01-02 a.b
    refuses 2 "$(date -u +%Y)" ctr-get --at 2020-01-01 a.b
    refuses 2 'sample' ctr-get --since "@${EPOCHREALTIME/,/.}" -w 1us a.b
}

@test "options that disagree about time are refused" {
    refuses 2 "--since 'teatime': expected a time such as 03:10" ctr-get --since teatime a.b
    refuses 2 "--until '2026-12-25 25:00': at '25:00': expected a time of day" ctr-ls --until '2026-12-25 25:00'
    refuses 2 'M could be months or minutes' ctr-get --since -1M a.b
    refuses 2 'give two of the three' ctr-get --since -2h --until -1h -w 5m a.b
    refuses 2 'not before --until' ctr-get --since -1h --until -2h a.b
    refuses 2 'not in the past' ctr-get --since 2100-01-01 a.b
    refuses 2 'cannot go with a range' ctr-get --at -1h -w 5m a.b
    refuses 2 'a moment has no rate' ctr-get --at -1h --rate a.b
    refuses 2 'the past comes from countd' ctr-get --direct --since -1h a.b
    refuses 2 '--step is for --history' ctr-get --step 1m a.b
}

@test "a series that only ended processes had is explained" {
    start_countd -i 25ms
    play program job label code 500 counter Jobs Failed add 2
    start program job label code 200 counter Jobs Failed
    eventually prints 2 ctr-get --total 'jobs.failed{code=500}'
    eventually eval 'refuses 1 "only processes that have ended had it: ctr-get --total" ctr-get "jobs.failed{code=500}"'
}

@test "what follows a mark is in the range since it, though countd was held up within a sample" {
    needs_tracing
    # A sample asks for countd's resource limits just before it reads the arenas.
    spawn strace -o calls -e trace=prlimit64 -e inject=prlimit64:delay_exit=60000 countd -i 20ms
    sampled
    local began=@${EPOCHREALTIME/,/.}
    for _ in 1 2 3; do
        sampled
        printf 'mark deploy\nadd http.errors 1\n' | ctr-put -
        sampled
        prints 1 ctr-get --since mark:deploy http.errors
    done
    # Each of those samples took three intervals, so a gauge may have peaked unseen.
    run -2 ctr-check --since "$began" 'countd.arenas:max < 100'
    contains "$output" 'took no samples'
}
