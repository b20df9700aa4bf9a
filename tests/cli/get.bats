#!/usr/bin/env bats
# ctr-get, with no countd.
# shellcheck disable=SC2154

load helpers

# Starts a command that reads twice, and returns once it sleeps between the two readings.
begin_window() {
    spawn "$@" >answer
    window_pid=$pid
    eventually grep -q poll "/proc/$pid/wchan"
    kill -STOP "$pid"
}

end_window() {
    kill -CONT "$window_pid"
    wait "$window_pid"
}

@test "one name is added up over labels and processes, a line for each selector" {
    start label code 200 counter HTTP Requests add 17 label code 500 counter HTTP Requests add 2 \
        counter Never Updated
    start label code 200 counter HTTP Requests add 100
    prints $'119\n2\n0' ctr-get http.requests 'http.requests{code="500"}' never.updated
    prints '{"selector": "http.requests", "value": 119}' ctr-get -j http.requests
}

@test "several names need --sum, and kinds never mix" {
    start counter Cache Hits add 3 counter Cache Misses add 4 gauge Pool Size set 1
    refuses 2 'several names, such as cache.hits and cache.misses: --sum' ctr-get 'cache.*'
    prints 7 ctr-get --sum 'cache.*'
    refuses 2 'cannot add the gauge pool.size to the counter cache.hits' ctr-get --sum '*'
    refuses 2 'expected a selector' ctr-get
}

@test "what does not exist is never 0, and no other number takes its line" {
    start counter Cache Hits add 3 timer Clang Parse
    refuses 1 'did you mean cache.hits?' ctr-get cache.hits cache.hit
    same "$output" ''
    refuses 1 'nothing was observed' ctr-get clang.parse:p99
    refuses 1 CTR_PREEMPT=1 ctr-get clang.parse:preempted
    prints 0 ctr-get clang.parse:count
}

@test "statistics are of the merged distribution" {
    start histogram Body Bytes observe 1 observe 2 observe 3
    start histogram Body Bytes observe 10 observe 1000001
    prints $'5\n1000017\n1\n1000001\n200003\n3\n10' ctr-get body.bytes:{count,sum,min,max,mean,p50,p80}
}

@test "an ended process counts only when asked for" {
    start gauge Pool Size set 5
    start gauge Pool Size set 70
    stop "$pid" KILL
    prints 5 ctr-get pool.size
    prints 75 ctr-get -a pool.size
    prints 70 ctr-get -p "$pid" pool.size
    prints 75 ctr-get -f "$CTR_DIR" pool.size
}

@test "a direct window includes processes that exit, crash or start within it" {
    start counter Jobs Done add 1000 gauge Pool Size set 9 wait counter Jobs Done add 1
    exits=$pid
    start counter Jobs Done add 1000 gauge Pool Size set 9 wait counter Jobs Done add 20
    crashes=$pid
    start counter Jobs Done add 1000
    stop "$pid" KILL
    begin_window ctr-get --direct -w 3s jobs.done pool.size
    resume "$exits"
    stop "$exits"
    resume "$crashes"
    stop "$crashes" KILL
    start counter Jobs Done add 300 gauge Pool Size set 4
    end_window
    same "$(xargs <answer)" '321 4'
}

@test "a direct window follows a program that changes its name" {
    local command readers=() writer
    start program old counter Jobs Done add 1000000 wait program new add 7
    writer=$pid
    for command in 'ctr-get jobs.done' 'ctr-get -P new jobs.done' 'ctr-ls -o value' 'ctr-diff -o delta'; do
        # shellcheck disable=SC2086
        begin_window $command --direct -w 3s
        mv answer "answer of $command"
        readers+=("$window_pid")
    done
    resume "$writer"
    kill -CONT "${readers[@]}"
    wait "${readers[@]}"
    prints 4 eval 'grep -lx 7 answer\ of* | wc -l'
}

@test "a direct window has a process that starts and exits within it, or says that it was missed" {
    start counter Jobs Done
    spawn ctr-get --direct -w 3s jobs.done >answer 2>warnings
    window_pid=$pid
    eventually grep -q poll "/proc/$window_pid/wchan"
    start program seen counter Jobs Done add 5
    eventually grep -q ctr.seen "/proc/$window_pid/maps"
    kill -STOP "$window_pid"
    stop "$pid"
    play program unseen counter Jobs Done add 70
    end_window
    same "$(<answer)" 5
    same "$(<warnings)" 'ctr-get: unseen: a process ended before it could be read, so its counts are missing: countd would have kept them'
}

@test "a sum that lacks unpublished series says so, and another program's does not" {
    start program whole counter Jobs Done add 1
    CTR_SIZE=256K start program crowded many 20000
    refuses 0 'series not published' ctr-get --sum 'many.*'
    ctr-get -j --sum 'many.*' | holds .incomplete
    run -0 ctr-get jobs.done
    same "$output" 1
}

@test "--rate reads twice, and divides by the time between" {
    start counter Jobs Done add 5000000 wait add 1000
    writer=$pid
    began=$(date +%s%N)
    begin_window ctr-get --rate jobs.done
    resume "$writer"
    end_window
    holds ". <= 1000 and . >= 1000e9 / $(($(date +%s%N) - began))" <answer
}

@test "a gauge's rate is how fast it moved" {
    start gauge Pool Size set 5000000 wait set 4999000
    writer=$pid
    began=$(date +%s%N)
    begin_window ctr-get --rate pool.size
    resume "$writer"
    end_window
    holds "-. <= 1000 and -. >= 1000e9 / $(($(date +%s%N) - began))" <answer
}

@test "countd gives a gauge's rate too, over a window and in its history" {
    start gauge Pool Size set 5000000 wait set 4999000
    start_countd -i 50ms
    eventually ctr-get --history --rate pool.size
    prints 0 ctr-get --rate -w 1h pool.size
    resume "$pid"
    ctr-get --rate -w 1h -j pool.size | holds '.rate * .window / 1e9 + 1000 | fabs < 0.1'
    prints -1000 ctr-watch -c 1 -w 1h -o delta pool.size
    eventually eval 'ctr-get --history --rate pool.size | cut -f 2 | grep "^-[0-9]"'
    same "$(ctr-get --history --headings pool.size | head -n 1)" $'TIME\tpool.size'
}

@test "a window far longer than was asked for is a warning" {
    start counter Jobs Done
    start_countd -i 1h
    eventually ctr-get --total jobs.done
    refuses 0 'too far apart for 1us' ctr-get -w 1us jobs.done
}

@test "what needs countd, or has no rate, says so" {
    start counter Jobs Done timer Clang Parse
    refuses 2 'start it, or add --direct' ctr-get -w 1m jobs.done
    refuses 2 '--total needs countd' ctr-get --total jobs.done
    refuses 2 '--daemon needs countd' ctr-get --daemon jobs.done
    refuses 2 'that statistic has no rate' ctr-get --rate --direct -w 1ms clang.parse:p99
    ctr-ls -j >snapshot
    refuses 2 'a saved snapshot has no window or rate' ctr-get --rate -f snapshot jobs.done
    refuses 2 'a saved snapshot has no window or rate' ctr-get --rate -f <(ctr-ls) jobs.done
}
