#!/usr/bin/env bats
# ctr-watch as lines.
# shellcheck disable=SC2154,SC2016 # the helpers set $pid; awk and sh -c expand later
load helpers

# Writes to "lines", and returns once the first have come.
watch_into_file() {
    local pid
    spawn ctr-watch -i 20ms "$@" >lines 2>errors
    watcher=$pid
    eventually test -s lines
}

# last_is TEXT: waits until that is the latest line.
last_is() {
    eventually sh -c '[ "$(tail -n 1 lines)" = "$0" ]' "$1"
}

total_delta() {
    awk '{ sum += $NF } END { print sum }' lines
}

@test "a line has the time, the program, the name, the value and the rate" {
    start program web counter Cache Hits add 7 gauge Pool Size set -2
    start program web counter Cache Hits add 5
    run -0 --separate-stderr ctr-watch -i 10ms -c 2
    same "$stderr" ''
    same "$(cut -f 2- <<<"$output")" $'web\tcache.hits\t12\t0\nweb\tpool.size\t-2\t0
web\tcache.hits\t12\t0\nweb\tpool.size\t-2\t0'
    [[ ${lines[0]} =~ ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{8}\.[0-9]{6}Z$'\t' ]]
}

@test "a rate is the increase over the time between two samples" {
    start program web counter Cache Hits tick 1 1000
    ctr-watch -i 200ms -c 3 --json >lines
    holds -s 'def seconds: (.time[:19] + "Z" | fromdate) + ("0" + .time[19:26] | tonumber);
        length == 3 and ([.[:2], .[1:]] | all(.[1].delta == .[1].value - .[0].value and
            (.[1].rate * ((.[1] | seconds) - (.[0] | seconds)) / .[1].delta - 1 | fabs) < 0.1))' <lines
}

@test "processes that come and go make no fall and no spike, and lose no count" {
    start program web counter Cache Hits add 1000000 wait add 30 crash
    crasher=$pid
    start program web counter Cache Hits add 500 wait add 4
    watch_into_file -o value,delta
    kill -USR1 "$crasher"
    last_is $'500\t0'
    kill -STOP "$watcher"
    resume "$pid"
    stop "$pid"
    start program web counter Cache Hits add 200
    kill -CONT "$watcher"
    last_is $'200\t0'
    same "$(total_delta)" 234
    run -1 grep -e '-[0-9]' lines
}

@test "an arena that stays after its end counts once, and not at all if it ended before" {
    CTR_KEEP=1 play program web counter Cache Hits add 1000
    start program web counter Cache Hits add 1
    watch_into_file -o value,delta
    CTR_KEEP=1 play program web counter Cache Hits add 20
    eventually grep -q '20$' lines
    eventually sh -c '[ "$(tail -n 3 lines | uniq)" = "$0" ]' $'1\t0'
    same "$(total_delta)" 20
    prints 1021 ctr-watch -i 10ms -c 1 -o value --all
}

@test "an old arena that comes into view is no spike" {
    mkdir elsewhere
    CTR_DIR=$PWD/elsewhere start program web counter Cache Hits add 1000000
    start program web counter Cache Hits add 1
    mkdir seen
    cp "$CTR_DIR"/ctr.* seen
    watch_into_file -f seen -o value,delta
    eventually awk 'END { exit NR < 15 }' lines
    mv elsewhere/ctr.* seen
    last_is $'1000001\t0'
    same "$(total_delta)" 0
}

@test "a process's last counts are shown after it has gone, and the watch goes on" {
    start program web counter Cache Hits wait add 9
    watch_into_file -p "$pid" -o delta
    kill -STOP "$watcher"
    resume "$pid"
    stop "$pid"
    kill -CONT "$watcher"
    eventually grep -qx 9 lines
    kill -0 "$watcher"
    same "$(<errors)" ''
}

@test "statistics are values, and only those that accumulate have rates" {
    start program cc histogram Parse Bytes observe 10 observe 20 observe 30
    prints $'parse.bytes:max\t30\t-\nparse.bytes:sum\t60\t0\nparse.bytes\t3\t0' \
        ctr-watch -i 10ms -c 1 -o name,value,rate parse.bytes:max parse.bytes:sum 'parse.*' parse.bytes
}

@test "JSON is an object a line" {
    start program $'we"b\n' label code 200 histogram HTTP Size observe 9
    ctr-watch -i 10ms -c 2 -j http.size:p99 >lines
    same "$(wc -l <lines)" 2
    same "$(head -n 1 lines | jq -c 'del(.time, .program)')" \
        '{"name":"http.size","labels":{"code":"200"},"kind":"histogram","statistic":"p99","value":9,"rate":null,"delta":null}'
}

@test "a window holds an increase for its length, even of a process that has ended" {
    start program web counter Cache Hits add 100
    start program web counter Cache Hits add 100 wait add 7
    watch_into_file -w 1s --direct -o value
    resume "$pid"
    stop "$pid"
    eventually grep -qx 7 lines
    last_is 0
    same "$(uniq lines | xargs)" '0 7 0'
    same "$(<errors)" ''
}

@test "a window's rate is over all of it, and not over its last interval" {
    start counter Cache Hits wait add 7000
    watch_into_file -w 1h --direct -o value,rate
    eventually awk 'END { exit NR < 10 }' lines
    resume "$pid"
    # Ten intervals of 20 ms have passed.
    eventually grep -q '^7000' lines
    grep '^7000' lines | awk '$2 <= 0 || $2 > 7000 / 0.15 { exit 1 }'
}

@test "a window holds a gauge's movement too" {
    start gauge Pool Size set 10 wait set 3
    watch_into_file -w 1s --direct -o value,delta
    resume "$pid"
    eventually awk '$2 == -7 { n++ } END { exit n < 2 }' lines
    last_is $'3\t0'
    same "$(uniq lines | xargs)" '10 0 3 -7 3 0'
}

@test "a second user's process of the same program is no spike in a window" {
    needs_root "give an arena to another user"
    start program web counter Cache Hits wait add 7
    first=$pid
    watch_into_file -w 300ms --direct -o value
    resume "$first"
    eventually grep -qx 7 lines
    last_is 0
    kill -STOP "$watcher"
    start program web counter Cache Hits add 1
    chown 65534 "$CTR_DIR/ctr.web.$pid".*
    kill -CONT "$watcher"
    eventually grep -qx '[18]' lines
    last_is 0
    same "$(uniq lines | xargs)" '0 7 0 1 0'
}

@test "a window takes no memory for series that stand still" {
    skip_if_sanitized "freed memory is held back"
    local options peaks=()
    start many 20000
    for options in '' '-w 600ms'; do
        # shellcheck disable=SC2086
        spawn ctr-watch --direct -i 10ms -o value $options >lines
        eventually eval '(($(wc -l <lines) >= 25 * 20000))'
        peaks+=("$(awk '/^VmHWM/ { print $2 }' "/proc/$pid/status")")
        stop "$pid"
    done
    ((peaks[1] < peaks[0] * 3 / 2)) || same "${peaks[1]} KiB" "about ${peaks[0]} KiB"
}

@test "with countd, a window reaches back to before the watch began" {
    start_countd -i 50ms
    start program web counter Cache Hits wait add 7
    eventually ctr-get --daemon cache.hits
    resume "$pid"
    eventually prints 7 ctr-get -w 1h cache.hits
    prints 7 timeout 20 ctr-watch -i 1h -w 1h -c 1 -o value cache.hits
    prints 0 ctr-watch -i 10ms -w 1h -c 1 -o value --direct cache.hits
}

@test "rows are filtered and sorted, and headings come once" {
    start program a counter N One add 1 counter N Three add 3 counter N Two add 2 counter X Y
    start program b counter N Four add 4
    prints $'NAME\nn.three\nn.one\nn.three\nn.one' \
        ctr-watch -i 10ms -c 2 -o name --headings --sort value -P a --exclude n.two 'n.*'
}

@test "it ends quietly when its reader goes, even with nothing to print" {
    start program web counter Cache Hits
    run -0 --separate-stderr timeout 20 sh -c 'ctr-watch -i 10ms cache.hits | head -3'
    same "${#lines[@]}:$stderr" 3:
    run -0 --separate-stderr timeout 20 sh -c 'trap "" PIPE; ctr-watch -i 1ms | head -1'
    same "$stderr" ''
    timeout 20 sh -c 'ctr-watch -i 1h | true'
    refuses 2 'cannot write the output' sh -c 'ctr-watch -i 10ms >/dev/full'
}

@test "a name that matches nothing gets a suggestion, and is still looked for" {
    start program web counter Cache Hits
    refuses 1 cache.hits ctr-watch -i 10ms -c 1 cache.hist
    spawn ctr-watch -i 10ms -o value late.comer >lines 2>errors
    eventually test -s errors
    start counter Late Comer add 3
    last_is 3
}

@test "mistakes are refused in a line" {
    refuses 2 "-i 'soon'" ctr-watch -i soon
    refuses 2 'from 1ms to 1d' ctr-watch -i 1us
    refuses 2 "-c '0'" ctr-watch -c 0
    refuses 2 'stdin can be read only once' ctr-watch -f -
    refuses 2 'needs countd' ctr-watch --daemon
    refuses 2 'start it, or add --direct' ctr-watch -w 1m
    refuses 2 'the json format has none' ctr-watch -j -o name
    refuses 2 '-p 5000000' ctr-watch -p 5000000
}
