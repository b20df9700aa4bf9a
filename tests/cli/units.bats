#!/usr/bin/env bats
# A name's last word gives a series its unit, for people. Programs get the plain numbers.
# shellcheck disable=SC2154 # bats sets $output

load helpers

start_web() {
    start program web counter cpu 'busy ns' add 1500000000 counter net bytes add 3145728 \
        gauge heap 'used bytes' set 1536 value disk 'free bytes' set 5368709120 \
        histogram http 'body bytes' observe 2048 histogram lock 'wait ns' observe 2000000 \
        counter zoo penguins add 2000 counter bytes lost add 4096 "$@"
}

table() {
    "$@" --format table | sed 1d | xargs
}

@test "a table shows times and sizes, and a count of observations as a count" {
    start_web
    prints "disk.free_bytes 5GiB - bytes.lost 4,096 - cpu.busy_ns 1.5s - heap.used_bytes 1.5KiB - \
http.body_bytes 1 2KiB lock.wait_ns 1 2ms net.bytes 3MiB - zoo.penguins 2,000 -" \
        table ctr-ls -o name,value,max
    contains "$(ctr-ls --histogram http.body_bytes)" 2KiB
    contains "$(table ctr-ls -o name,value -x 'spare_bytes = disk.free_bytes / 2')" 'spare_bytes 2.5GiB'
}

@test "ctr-run's own series are times and a size" {
    ctr-run --save run.json -- true
    [[ $(table ctr-ls -f run.json -o value run.peak_memory run.wall_time) =~ ^[0-9.]+[KMG]iB\ [0-9.]+[mu]?s$ ]]
}

@test "a pipe, JSON and Prometheus's text have the plain numbers" {
    start_web
    prints $'5368709120\n1500000000\n3145728' ctr-ls -o value disk.free_bytes cpu.busy_ns net.bytes
    prints $'2048\n2000000' ctr-get http.body_bytes:max lock.wait_ns:max
    ctr-ls --json net.bytes | holds '.series[0].value == 3145728'
    contains "$(ctr-ls --format prometheus cpu.busy_ns)" '"} 1500000000'
}

@test "rates and charts have them too" {
    start_countd -i 20ms
    start program web counter net bytes tick 5 1000000 counter cpu 'busy ns' tick 5 1000000
    eventually ctr-check -w 200ms 'net.bytes > 0' 'cpu.busy_ns > 0'
    [[ $(table ctr-ls -w 10s -o rate --rate cpu.busy_ns net.bytes) =~ ^[0-9.]+[mu]s\ [0-9.]+[KM]iB$ ]]
    contains "$(ctr-get --history --total --format table net.bytes)" MiB
    contains "$(ctr-get --history --rate --format svg net.bytes)" 'iB/s'
}

@test "a condition is written and reported in them, and a time is no size" {
    start_web
    prints '' ctr-check 'cpu.busy_ns < 2s' 'lock.wait_ns:p99 == 2ms' 'disk.free_bytes == 5GiB' 'net.bytes == 3145728'
    run -1 ctr-check 'disk.free_bytes - net.bytes > 10GiB'
    contains "$output" '5GiB against 10GiB (disk.free_bytes is 5GiB, net.bytes is 3MiB)'
    refuses 2 'a time and the other is a size' ctr-check 'cpu.busy_ns < 64MiB'
    refuses 2 'a time and the other is a size' ctr-check 'net.bytes < 500m'
    refuses 2 'a time and the other is not' ctr-check 'lock.wait_ns:count < 1s'
}

@test "so is a limit" {
    start_web wait counter net bytes add 1048576 histogram lock 'wait ns' observe 4000000
    ctr-ls --json >before.json
    resume "$pid"
    ctr-ls --json >after.json
    contains "$(table ctr-diff before.json after.json)" '3MiB 4MiB +1MiB'
    ctr-diff --limit 'net.bytes<=+1MiB' --limit 'lock.wait_ns:max<=4ms' before.json after.json
    run -1 ctr-diff --limit 'lock.wait_ns:max<=3ms' before.json after.json
    run -2 ctr-diff --limit 'cpu.busy_ns<=+1MiB' before.json after.json
    contains "$output" 'is a time, and not a size'
}
