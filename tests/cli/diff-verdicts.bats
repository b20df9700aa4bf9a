#!/usr/bin/env bats
# No limit of ctr-diff passes without its evidence. tests/unit/noise.c has the rates of each verdict.
# shellcheck disable=SC2154,SC2016 # the helpers set $pid and $stderr; the scripts expand later

load helpers
load http

# runs FILE NAME VALUE,...: a snapshot of one counter, with those runs.
runs() {
    echo "{\"format\": \"ctr-snapshot\", \"version\": 1, \"series\": [{\"program\": \"job\",
        \"name\": \"$2\", \"kind\": \"counter\", \"value\": 0,
        \"runs\": [{\"value\": ${3//,/\}, \{\"value\": }}]}]}" >"$1"
}

# verdict_is VERDICT LIMIT BEFORE AFTER: with the exit status that goes with it.
verdict_is() {
    local -A statuses=([held]=0 [noise]=0 [broken]=1 [unsure]=2)
    runs before n "$3"
    runs after n "$4"
    run "-${statuses[$1]}" --separate-stderr ctr-diff --json --limit "$2" before after
    contains "${lines[0]}" "\"verdict\": \"$1\""
}

# range FILE SECONDS REQUESTS: what ctr-ls -w saves of so many requests, 1 in 10 of which fail.
range() {
    play program web counter HTTP Requests add "$3" counter HTTP Errors add $(($3 / 10)) \
        gauge Pool Size set 8 histogram HTTP Body observe 20 crash || :
    ctr-ls -a --json | jq ".window = $2e9" >"$1"
    ctr-rm
}

@test "a run that failed or was killed is trouble, unless that is allowed" {
    ctr-run --save good.json -- play counter A B add 10
    run -3 ctr-run --save failed.json -- sh -c 'play counter A B add 1; exit 3'
    run -137 ctr-run --save killed.json -- play counter A B add 1 crash
    refuses 2 'AFTER: the command exited with status 3' \
        ctr-diff -P play --limit 'a.b<=+5%' good.json failed.json
    refuses 2 'BEFORE: the command was killed by signal 9' \
        ctr-diff --limit 'a.b>=-5%' killed.json good.json
    refuses 2 'BEFORE: ' ctr-diff --limit 'a.b<=10' killed.json good.json
    run -0 ctr-diff --allow-failure --limit 'a.b<=+5%' good.json killed.json
    run -1 ctr-diff --allow-failure --limit 'a.b<=+5%' killed.json good.json
    run -0 --separate-stderr ctr-diff good.json failed.json
    same "$stderr" ''
    refuses 2 'cannot go with' ctr-diff --allow-failure --require-success good.json good.json
}

@test "so is one that was stopped" {
    ctr-run --save good.json -- play counter A B add 10
    jq '.arenas[].ending = {how: "stopped"}' good.json >stopped.json
    refuses 2 'stopped by --stop-after' ctr-diff --limit 'a.b<=+5%' good.json stopped.json
}

@test "--allow-failure lets --exec run commands that fail" {
    run -1 ctr-diff --exec -r 2 --allow-failure --limit 'a.b<=+5%' \
        'play counter A B add 1; exit 3' 'play counter A B add 2 crash'
    refuses 2 'cannot run ./absent' ctr-diff --exec --allow-failure ./absent true
}

@test "a directory is read with its subdirectories, each of them once" {
    mkdir -p {old,new}/slow/er new/.git
    echo 'a 1 n counter 10' | tee {old,new}/1.tsv {old,new}/slow/1.tsv old/slow/er/1.tsv >/dev/null
    echo 'a 1 n counter 70' | tee new/slow/er/1.tsv new/.git/1.tsv >/dev/null
    ln -s slow new/latest
    ln -s .. new/slow/loop
    prints $'a\tn\t30\t90\t60\t200' ctr-diff old new
    refuses 1 'rose from 30 to 90' ctr-diff --limit 'n<=+5%' old new
    : >new/slow/2.json
    refuses 2 '2.json: is empty' ctr-diff --limit 'n<=+500%' old new
}

@test "a side that ran out of room is trouble, for the limits that this bears on" {
    CTR_SIZE=256K ctr-run --save full.json -- sh -c 'play many 20000; play program other counter A B'
    ctr-run --save whole.json -- sh -c 'play many 3; play program other counter A B'
    refuses 2 "cannot check 'many.*<=+5%': AFTER: " ctr-diff --limit 'many.*<=+5%' full.json full.json
    refuses 2 'BEFORE: ' ctr-diff --ignore-missing --limit 'many.*<=+5%' full.json whole.json
    run -0 ctr-diff --limit 'a.b<=+5%' full.json full.json
    CTR_SIZE=256K refuses 2 'AFTER: ' \
        ctr-diff --exec -r 1 --limit 'sum(many.*)<=+5%' 'play many 20000' 'play many 20000'
}

@test "a full family is trouble for a limit on its labels, and not for one on its sum" {
    ctr-run --save run.json -- play key path family counter HTTP Errors limit 1 \
        with a add 0 with b add 500
    refuses 2 'too many combinations' ctr-diff --limit 'http.errors{path~"a*"}==0' run.json run.json
    refuses 2 'too many combinations' ctr-diff -l 'path=a*' --limit 'sum(http.errors)==0' run.json run.json
    refuses 2 'too many combinations' ctr-diff --limit 'http.errors<=+5%' run.json run.json
    refuses 2 'too many combinations' \
        ctr-diff -x 'a = http.errors{path~"a*"}' --limit 'a==0' run.json run.json
    run -0 ctr-diff --limit 'sum(http.errors)<=+5%' run.json run.json
}

@test "== and a bare 0 must hold in every run" {
    local clean=0,0,0,0,0,0,0,0,0,0
    verdict_is broken 'n==0' $clean 0,3,0,1,0,1,0,1,0,1
    contains "$stderr" 'stayed at 0, but 5 of 10 runs miss, the worst being 3 too high'
    holds '.limits[0].checks[0] | .runs_past == 5 and .excess == 3' <<<"$output"
    verdict_is broken 'n<=0' $clean 0,0,0,0,0,0,0,0,0,1
    verdict_is broken 'n>0' $clean 1,1,1,1,1,1,1,1,1,0
    verdict_is broken 'n==5' $clean 5,5,5,5,5,5,5,5,5,4
    verdict_is broken 'n==+0' 7,7,7 7,7,7,7,8
    verdict_is broken 'n==+0' 7,7,8 7
    verdict_is held 'n==+0' 7,9,8 9,8,7
    verdict_is held 'n==0' 0,1,2 $clean
}

@test "so they must of pairs, sums, groups and derived series" {
    counting old 0
    counting new 0 0 0 0 1
    refuses 1 '2 of 10 runs miss' ctr-diff --exec --limit 'a.b==+0' ./old ./new
    ctr-run -r 5 --save runs.json -- sh -c './new; play label k v counter A B; play counter A All add 4'
    run -1 ctr-diff --limit 'sum(a.b)==0' runs.json runs.json
    run -1 ctr-diff --by k --limit 'a.b==0' runs.json runs.json
    refuses 1 '1 of 5 runs miss, the worst being 0.25 too high' \
        ctr-diff -x 'share = a.b / a.all' --limit 'share==0' runs.json runs.json
    refuses 2 'has a value in only 4 of 5 runs' \
        ctr-diff -x 'x = 0 / ( a.b - 1 )' --limit 'x<=1' runs.json runs.json
}

@test "files whose runs cannot be added up run by run do not hide errors in their medians" {
    mkdir side
    runs side/1.json n 0,0,0,0,1
    runs side/2.json n 0,0,0
    refuses 2 'save them all with the same -r' ctr-diff --limit 'n==0' side side
}

@test "a value that some runs did not set is trouble" {
    ctr-run -r 3 --save runs.json -- sh -c '! mkdir once 2>/dev/null || ctr-put set score 0.9'
    refuses 2 'score has a value in only 1 of 3 runs' ctr-diff --limit 'score>=0.5' runs.json runs.json
    ctr-diff --ignore-missing --limit 'score>=0.5' runs.json runs.json
}

@test "runs that neither show a breach nor rule out a large one are unsure" {
    verdict_is unsure 'n<=+5%' 100,101,99,100,2000 964,960,970,965,962
    contains "$stderr" 'can neither show a breach nor rule out a large one: make more runs with -r'
    # A median that is inside the bound proves no more.
    verdict_is unsure 'n<=+5%' 100,300,120,500,200 90,400,180,600,190
    verdict_is unsure 'n>=-5%' 100,300,120,500,200 90,400,210,600,290
    verdict_is unsure 'n<=200' 0 90,400,180,600,190
    verdict_is held 'n<=+5%' 100,101,99,100,102 100,103,99,101,102
    verdict_is noise 'n<=+0%' 100,101,99,100,102 100,103,99,101,102
    verdict_is held 'n<=+0' 0,0,0,0,0,0,0,0,0,0 0,0,0,0,0,0,0,0,0,1
}

@test "a breach outranks an unsure limit, and trouble outranks both" {
    verdict_is unsure 'n<=200' 0 90,400,180,600,190
    run -1 ctr-diff --limit 'n<=200' --limit 'n<=10' before after
    run -2 ctr-diff --limit 'n<=10' --limit 'm<=10' before after
}

@test "--exec adds pairs until it is sure, unless it is told how many" {
    pairs_made() {
        run "-$1" --separate-stderr ctr-diff --exec --json -s a.b --unchanged "${@:3}" ./old ./new
        holds ".changes[0].after_runs == $2" <<<"$output"
    }
    counting old 100
    counting new 100 101
    pairs_made 0 10 --limit 'a.b<=+5%'
    counting new 100 100 100 100 100 100 300 300 300 300
    pairs_made 0 10
    pairs_made 2 10 --limit 'a.b<=+5%' -r 10
    counting new 300 300 300 300 100 100 100 100 100 100 100 100 100 100 100 100 100 100 100 100
    pairs_made 0 20 --limit 'a.b<=+5%'
    counting new 100 100 100 100 100 100 300 300 300 300
    pairs_made 1 10 --limit 'a.b<=+5%' --limit 'a.b<=50'
    counting new 50 300
    pairs_made 2 160 --limit 'a.b<=100'
}

@test "over a range, a quantile is of what was observed in it" {
    local quick
    read -ra quick < <(printf 'observe 1000000 %.0s' {1..500} && echo)
    start program web histogram DB Size observe 1 timer DB Query "${quick[@]}" wait observe 80000000
    start_countd -i 50ms
    sampled 2
    ctr-put mark slow
    resume "$pid"
    ctr-check --total 'db.query:p99 < 2ms'
    refuses 1 'db.query:p99 rose from 1ms to ' \
        ctr-diff -P web --since mark:slow --limit 'db.query:p99<=2ms'
    prints 80000000 ctr-diff --since mark:slow -s db.query:mean -o after
    run -1 ctr-diff -P web --since mark:slow --limit 'sum(db.query:p99)<=2ms'
    run -1 ctr-diff -P web --since mark:slow -x 'ms = db.query:p99 / 1000000' --limit 'ms<=2'
    # An idle histogram has nothing to say of the range, though its lifetime would pass.
    refuses 2 'checks nothing' ctr-diff -P web --since mark:slow --limit 'db.size:max<=5'
}

@test "over a range, a gauge has its extremes, and a timer that is hung is trouble" {
    start program web gauge Pool Queued set 1 wait set 900 wait set 2
    local queue=$pid
    spawn play program web timer DB Quick tick 1 5 timer DB Query observe 5 span 600000
    eventually prints 1 ctr-get db.query:open
    start_countd -i 50ms
    sampled 2
    ctr-put mark spike
    resume "$queue"
    sampled 2
    resume "$queue"
    sampled 2
    refuses 1 'pool.queued:max' ctr-diff -P web --since mark:spike --limit 'pool.queued:max<=100'
    refuses 2 'spans of db.query are hung' ctr-diff --direct -w 100ms --limit 'db.*:p99<=1s'
}

@test "a limit does not hold on a small part of its range, or without a program that was named" {
    start program web counter HTTP Errors add 0 wait add 1
    start_countd -i 50ms
    sampled 2
    refuses 2 'history begins at' ctr-diff -w 1d --limit 'http.errors<=+0'
    refuses 2 "-P 'worker' matches no program" \
        ctr-diff --direct -w 1ms -P web -P worker --limit 'http.errors<=+0'
    resume "$pid"
    run -1 ctr-diff -w 1d --limit 'http.errors<=+0'
}

@test "ranges of different lengths compare as rates, and totals never do" {
    range long 3 3000
    range short 1 1000
    prints '' ctr-diff --exclude http.body long short
    prints '' ctr-diff -s http.body:max -s pool.size -x 'all = http.requests + http.errors' -s all \
        -x 'share = http.errors / http.requests' -s share long short
    contains "$(ctr-diff --format table long short)" "scaled from its 3s to AFTER's 1s"
    range short 1 2000
    refuses 1 'http.requests rose from 1000 to 2000' ctr-diff --limit 'http.requests<=+5%' long short
    jq 'del(.window)' long >total
    refuses 2 'short: covers another length' ctr-diff --limit 'http.*<=+5%' long long --to long short
    refuses 2 'total: covers another length' ctr-diff --limit 'http.*<=+5%' long long --to long total
    prints $'3000\t3000' ctr-diff --unchanged -s http.requests -o before,after total total
}

@test "a program that only AFTER has is new, and the rest are judged" {
    mkdir old new
    echo 'one 1 n counter 100' | tee old/1.tsv >new/1.tsv
    printf 'two 1 %s counter 900\n' n m >new/2.tsv
    run -0 --separate-stderr ctr-diff --limit 'n<=+5%' --limit 'sum(m)<=+5%' -s n -o program,limit old new
    same "$output" $'two\tnew\ntwo\tnew'
    same "$stderr" 'ctr-diff: two is new, so no limit on a change applies to it'
    run -1 ctr-diff --limit 'n<=500' old new
    echo 'one 1 n counter 200' >new/1.tsv
    run -1 ctr-diff --limit 'n<=+5%' old new
    refuses 2 'no program in common' ctr-diff --limit 'm<=+5%' old new/2.tsv
}

@test "a program is not new because a filter has left it no series" {
    echo 'web 1 n{code="200"} counter 5' | tee before >after
    echo 'web 1 n{code="500"} counter 5' >>after
    echo 'other 1 n{code="500"} counter 1' | tee -a before >>after
    run -1 ctr-diff -l code=500 --limit 'n<=+0' before after
    run -1 ctr-diff --exec -r 1 -l code=500 --limit 'a.b<=+0' \
        'play label code 200 counter A B add 1' 'play label code 500 counter A B add 1'
}

@test "trouble and an unsure limit are errors in JUnit, and have their verdict in JSON and Markdown" {
    needs xmllint
    verdict_is unsure 'n<=200' 0 90,400,180,600,190
    gate=(ctr-diff --limit 'n<=200' --limit 'm<=1' --limit 'n>=1' before after)
    run -2 --separate-stderr "${gate[@]}" --format junit
    prints '3 0 2 unsure trouble' xmllint --xpath 'concat(/*/@tests, " ", /*/@failures, " ",
        /*/@errors, " ", (//error)[1]/@type, " ", (//error)[2]/@type)' - <<<"$output"
    run -2 --separate-stderr "${gate[@]}" --json
    holds '[.verdict, .limits[].verdict] == ["trouble", "unsure", "trouble", "held"] and
        (.limits[1].trouble | contains("matches no series"))' <<<"$output"
    run -2 --separate-stderr "${gate[@]}" --format markdown
    same "${lines[0]}" '### ⚠️ 2 of 3 limits could not be judged'
    run -2 --separate-stderr "${gate[@]}"
    same "$output" ''
}
