#!/usr/bin/env bats
# ctr-check.
# shellcheck disable=SC2154 # the helpers set $pid
load helpers

start_web() {
    start program web label route /a label code 200 counter HTTP Requests add 99 \
        label route /a label code 500 counter HTTP Requests add 1 \
        label route /b label code 200 counter HTTP Requests add 100 \
        timer HTTP Time observe 2000000 timer Idle Time gauge Pool Size set 8 "$@"
}

# silent ARGUMENT...: ctr-check prints nothing at all, and succeeds.
silent() {
    run -0 ctr-check "$@"
    same "$output" ''
}

@test "it is silent when all hold, and each comparison is exact at its edge" {
    start_web
    silent 'pool.size < 9' 'pool.size<=8' 'pool.size > 7' 'pool.size>=8' 'pool.size == 8' 'pool.size!=9' \
        'http.requests{code=500} / http.requests == 0.5%' 'http.time:max <= 2ms' '2ms >= http.time:p99'
    run -1 ctr-check 'pool.size < 8' 'pool.size <= 7' 'pool.size > 8' 'pool.size >= 9' 'pool.size == 9' \
        'pool.size != 8' 'pool.size == 8'
    same "${#lines[@]}" 6
}

@test "a breach is a line with its group and its values" {
    start_web
    local condition='http.requests{code~"5*"} / http.requests < 1%'
    silent "$condition"
    run -1 ctr-check --by route "$condition"
    same "$output" "web{route=\"/a\"}: '$condition' fails: 0.01 against 0.01 (http.requests{code~\"5*\"} is 1, http.requests is 100)"
    run -1 ctr-check -j -v --by route "$condition"
    holds -s 'map([.program, .labels.route, .holds, .left, .right]) == [["web", "/a", false, 0.01, 0.01], ["web", "/b", true, 0, 0.01]]' <<<"$output"
    run -1 ctr-check 'http.time:p99 < 1ms'
    same "$output" "web: 'http.time:p99 < 1ms' fails: 2ms against 1ms"
}

@test "a condition holds in each program, unless they are added up" {
    start program a gauge Queue Length set 6 counter Jobs Sent add 10
    start program b gauge Queue Length set 7 counter Jobs Taken add 9
    silent 'queue.length < 10'
    run -1 ctr-check --across-programs 'queue.length < 10'
    refuses 2 'no one program has all of its series: --across-programs' ctr-check 'jobs.sent - jobs.taken < 1'
    silent --across-programs 'jobs.sent - jobs.taken == 1'
    refuses 2 '--sum adds them up' ctr-check --across-programs 'jobs.* == 19'
    silent --across-programs --sum 'jobs.* == 19'
}

@test "with --by, a condition is held only against the groups of its own series" {
    start_web label route /c counter Cache Hits add 1
    silent --by route 'http.requests > 0' 'cache.hits > 0'
    silent --by code 'http.requests{code=500} == 1'
}

@test "no value holds, but does not end a wait" {
    start_web
    silent 'idle.time:p99 < 1ms' 'http.requests{code=1} / http.requests{code=2} > 5'
    run -1 ctr-check --wait 100ms 'idle.time:p99 < 1ms'
    same "$output" "web: 'idle.time:p99 < 1ms' has no value"
}

@test "--wait returns once a series exists and its condition holds" {
    spawn ctr-check --wait 60s 'jobs.done >= 3' >breaches
    local checker=$pid
    start counter Jobs Done add 2 wait add 1
    run -1 ctr-check --wait 150ms 'jobs.done >= 3'
    kill -0 "$checker"
    resume "$pid"
    wait "$checker"
    same "$(<breaches)" ''
    refuses 2 'did you mean jobs.done?' ctr-check --wait 100ms 'jobs.dome >= 3'
}

@test "a condition that rests on incomplete counts is trouble, and another program's loss is not" {
    start_web
    CTR_SIZE=256K start program crowded many 20000
    refuses 2 'series not published' ctr-check --sum 'many.* > 0'
    silent 'pool.size == 8'
}

@test "a file of conditions is read however it was saved, and a mistake names its line" {
    start_web
    printf '\xef\xbb\xbf# alerts\r\n\r\n  POOL.SIZE < 9  # the pool\r\n'\''http.requests{route="#"} == 0'\''\r\n' >alerts
    silent --conditions alerts
    echo 'pool.size > 8' >>alerts
    run -1 ctr-check --conditions - <alerts
    echo 'pool.size = 8' >>alerts
    refuses 2 "'alerts': line 6: 'pool.size = 8': at '= 8': expected one of < <=" ctr-check --conditions alerts
    echo '# none' >alerts
    refuses 2 'holds no condition' ctr-check --conditions alerts
}

@test "what could be misread is refused" {
    start_web value Backup Done set 1
    refuses 2 'a signed percentage is a change' ctr-check 'pool.size <= +5%'
    refuses 2 'one side is a time and the other is not' ctr-check 'http.time < 2ms'
    refuses 2 'one side is a time and the other is not' ctr-check 'age(backup.done) < 86400'
    refuses 2 'one side is a time and the other is not' ctr-check 'idle.time:count < 2ms'
    refuses 2 'at the end: expected one of < <=' ctr-check pool.size
    refuses 2 "at '< 9'" ctr-check '7 < pool.size < 9'
    refuses 2 'expected a condition' ctr-check
    refuses 2 '--warn is for --nagios' ctr-check --warn 'pool.size < 1'
    refuses 2 'needs countd' ctr-check -w 5m 'pool.size < 1'
}

@test "--nagios has the plugins' states, statuses and performance data, all on stdout" {
    start_web label k "a|b='c" counter Odd One
    run -0 --separate-stderr ctr-check --nagios --warn 'http.time:max < 5ms' 'http.time:max < 1s' 'idle.time:max < 1s'
    same "$output" "COUNTERS OK - every condition holds | 'web http.time:max'=0.002s;~:0.005;~:1 'web idle.time:max'=U;;~:1"
    run -1 --separate-stderr ctr-check --nagios --warn 'pool.size < 5' 'pool.size < 10'
    same "$output" "COUNTERS WARNING - web: 'pool.size < 5' fails: 8 against 5 | 'web pool.size'=8;~:5;~:10"
    run -2 --separate-stderr ctr-check --nagios --warn 'pool.size < 5' 'pool.size < 6'
    [[ ${lines[0]} == "COUNTERS CRITICAL - web: 'pool.size < 6'"* && ${lines[1]} == *'pool.size < 5'* ]]
    run -2 --separate-stderr ctr-check --nagios --by k 'odd.one > 0'
    [[ $output =~ ^[^|]*\ \|\ \'[^\'=|]*\'=0\;\;0:$ ]]
    run -3 --separate-stderr ctr-check --nagios 'no.such < 1'
    same "${output%%\'*}$stderr" 'COUNTERS UNKNOWN - no series matches '
    run -3 --separate-stderr ctr-check -w soon --nagios 'pool.size < 1'
    same "${output%%:*}$stderr" "COUNTERS UNKNOWN - -w 'soon'"
}

# Prints what the Monitoring Plugins' own parser makes of a plugin's output: each item's label, value
# and unit, and the status that its thresholds give.
parse_performance() {
    perl -MMonitoring::Plugin::Performance -0777 -ne '
        my ($first, $rest) = split /\n/, $_, 2;
        my $data = join " ", map { /\|(.*)/s ? $1 : "" } $first, $rest;
        $data =~ s/\s+/ /g;
        $data =~ s/ $//;
        printf "%s %s%s %d\n", $_->label, $_->value, $_->uom, $_->threshold->get_status($_->value)
            for Monitoring::Plugin::Performance->parse_perfstring($data)'
}

@test "--nagios keeps to 1,024 bytes with breaches first, and a real parser agrees with it" {
    perl -MMonitoring::Plugin::Performance -e 1 2>/dev/null || skip "libmonitoring-plugin-perl is not installed"
    seq 300 | awk '{ printf "web 1 http.errors{route=\"/é/%d\"} counter %d\n", $1, $1 == 250 ? 100 : $1 == 270 ? 20 : 1 }' >routes
    run -2 ctr-check --nagios -f routes --by route --warn 'http.errors <= 10' '50 >= http.errors' 'http.errors >= 1'
    (($(wc -c <<<"${lines[0]}") <= 1024))
    contains "${lines[0]}" 'COUNTERS CRITICAL - web{route="/é/250"}'
    parse_performance <<<"$output" >parsed
    same "$(head -n 2 parsed)" 'web{route:"/é/250"} http.errors 100 2
web{route:"/é/270"} http.errors 20 1'
    same "$(grep -c ' 1 0$' parsed)" 298
    start_web
    run -1 ctr-check --nagios --warn 'http.time:max < 500us' 'http.time:max < 1s' 'pool.size == 8'
    same "$(parse_performance <<<"$output")" $'web http.time:max 0.002s 1\nweb pool.size 8 0'
    run -2 ctr-check --nagios "pool.size $(printf '+ pool.size %.0s' {1..200})< 1" 'no.such < 1'
    (($(wc -c <<<"${lines[0]}") <= 1024))
    contains "${lines[1]}" "no series matches 'no.such'"
}
