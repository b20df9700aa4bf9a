# Families, process gauges and values, through the commands, the formats and countd.
# shellcheck disable=SC2154,SC2016 # the helpers set $pid, and bats $stderr; inner shells expand

load helpers
load http

# A server whose parent holds 5 connections and whose worker, $player, holds 42.
start_server() {
    start_indirectly play program web value pool load set 0.75 \
        key method key code family counter http requests limit 1 with GET,200 add 3 with PUT,500 add 4 \
        key route family timer http unused process-gauge http open add 5 fork add 42 wait
}

metrics() {
    ask /metrics | sed 's/,user="[^"]*"//'
}

@test "each kind is listed, and reads back from every format" {
    start_server
    local format expected='pool.load gauge 0.75
http.open gauge 47
http.requests{code="200",method="GET"} counter 3
http.requests{code="_other",method="_other"} counter 4
http.unused{route="_other"} timer 0'
    run -0 --separate-stderr ctr-ls -o NAME,KIND,VALUE
    same "${output//$'\t'/ }" "$expected"
    contains "$stderr" "http.requests has too many combinations"
    for format in tsv json; do
        ctr-ls --format $format >saved 2>/dev/null
        prints $'0.75\n47\n7' ctr-get -f saved pool.load http.open http.requests
    done
    contains "$(ctr-ls --format prometheus pool.load)" '} 0.75'
    contains "$(ctr-watch -c 1 -i 10ms pool.load)" $'pool.load\t0.75'
    ctr-check 'pool.load == 0.75' 'http.open == 47' 'http.unused{route="/"} == 0'
}

@test "a killed worker's share goes, a killed program's value stays, and countd agrees" {
    start_countd -i 50ms
    start_server
    eventually prints $'47\n0.75\n7' ctr-get --total http.open pool.load http.requests
    kill -KILL "$player"
    eventually prints $'5\n5' eval 'ctr-get --direct http.open; ctr-get --total http.open'
    metrics >scraped
    grep -Fx 'http_open{program="web"} 5' scraped
    grep -Fx 'pool_load{program="web"} 0.75' scraped
    grep -Fx 'http_requests_total{program="web",code="_other",method="_other"} 4' scraped
    stop "$pid" KILL
    eventually prints dead ctr-ls --arenas -p "$pid" -o STATE
    prints $'0\n0.75' ctr-get -a http.open pool.load
    prints 0.75 ctr-get --total pool.load
}

@test "of two processes that set a value the newest wins, also over a restart of countd" {
    start_countd -i 50ms
    start value pool limit set 10
    start value pool limit set 10 set -2.5
    prints -2.5 ctr-get pool.limit
    eventually prints -2.5 ctr-get --total pool.limit
    stop "$countd_pid"
    start_countd -i 50ms
    prints -2.5 ctr-get --total pool.limit
    eventually prints -2.5 eval 'ctr-get --history pool.limit | tail -1 | cut -f2'
}

@test "ctr-run totals the new kinds, and ctr-diff compares them" {
    local load
    for load in 0.5 0.75; do
        run -0 ctr-run --save $load.json -- sh -c 'ctr-put add job.rows 2; ctr-put add job.rows 3
            play value job load set 9; play value job load set "$0" process-gauge job held add 1' $load
        same "$output" ""
    done
    prints $'5\n0.75\n0' ctr-get -f 0.75.json job.{rows,load,held}
    ctr-diff --limit 'job.load<=+50%' 0.5.json 0.75.json
    run -1 ctr-diff --limit 'job.load<=0.7' 0.5.json 0.75.json
    same "$(ls -A "$CTR_DIR")" ""
}

@test "a value whose name ctr-put has given to a counter is reported" {
    CTR_PROGRAM=play ctr-put add a.b 3
    start value a b set 1
    run -0 --separate-stderr ctr-ls -o VALUE
    same "$output" 3
    contains "$stderr" "not published"
}

@test "a lasting arena reads as it did when it was made, and keeps its name" {
    needs_little_endian
    prints $'3\n-0.25\n1766632200\n12000000' \
        ctr-get -f "$SOURCE/tests/fixtures/arena-v1-lasting" job.{runs,load,last_success,time:sum}
    needs_root "have the uid that the name depends on"
    ctr-put -P job add job.runs
    prints ctr.job.0.rs6be5 ls "$CTR_DIR"
}
