#!/usr/bin/env bats
# The examples of ctr-host(1) and ctr-poll(1), their units, and the recipes of libcounter-machine(7).
# shellcheck disable=SC2154,SC2016 # the helpers set $pid; sh expands later

load helpers
load countd
load manual

# recipe HEADING: the commands under the heading that starts so.
recipe() {
    examples <(sed -n "/^\.S[hs] $1/,/^\.S[hs] /p" "$SOURCE/man/libcounter-machine.7")
}

# alert HEADING [NUMBER]: runs one of them, over a second in place of its own range.
alert() {
    local command
    command=$(recipe "$1" | sed ':a; /\\$/ { N; s/\\\n//; ba }' | sed -n "${2:-1} { s/-w [0-9a-z]*/-w 1s/; p }")
    [ -n "$command" ] && eval "$command"
}

breaks() {
    run -1 alert "${@:2}" && contains "$output" "$1"
}

says() {
    printf '%s\n' "${@:2}" >"$1.new"
    mv "$1.new" "$1.prom"
}

@test "the examples of ctr-host(1)" {
    needs ctr-host
    start_countd -i 100ms
    examples "$SOURCE/man/ctr-host.1" | sed 's/sleep 2/ctr-check --wait 30s "process.cpu_ns > 0"/' >examples.sh
    timeout 120 bash -ex examples.sh 3>&- </dev/null
}

@test "the examples of ctr-poll(1)" {
    examples "$SOURCE/man/ctr-poll.1" >examples.sh
    timeout 120 bash -exo pipefail examples.sh 3>&- </dev/null
}

@test "systemd accepts the units, and finds them well confined" {
    needs systemd-analyze
    needs ctr-host
    local unit
    for unit in ctr-host ctr-poll@; do
        [ -f "$CTR_BUILD/scripts/$unit.service" ] || skip "the units were not configured"
        sed "s|^ExecStart=[^ ]*|ExecStart=$CTR_BUILD/${unit%@}|" "$CTR_BUILD/scripts/$unit.service" \
            >"${unit/@/@app}.service"
        prints '' systemd-analyze verify --man=no "./${unit/@/@app}.service"
        systemd-analyze security --offline=true --threshold=20 "./${unit/@/@app}.service"
    done
}

@test "the alerts on a disk, a busy command and a leak are silent until those happen" {
    local free='label mount / gauge host filesystem_free_bytes' web='label command web'
    start_countd -i 20ms
    # shellcheck disable=SC2086 # each is several steps
    start program host $free set 9000000000 $web gauge process resident_bytes set 5000000 \
        $web counter process cpu_ns tick 10 1000 wait \
        $free tick 10 -100000 $web gauge process resident_bytes tick 10 100000 \
        label command miner counter process cpu_ns tick 10 50000000
    eventually prints '' alert 'A disk'
    prints '' alert 'Some command'
    prints '' alert 'A process'
    resume "$pid"
    eventually breaks 'mount="/"' 'A disk'
    eventually breaks 'command="miner"' 'Some command'
    eventually breaks 'command="web"' 'A process'
}

@test "the alerts on a service are silent until it is down, or restarts" {
    start_countd -i 20ms
    start program web counter cache hits
    local web=$pid
    says api 'process_start_time_seconds 1700000000'
    spawn ctr-poll -P api -i 20ms api.prom
    start program host label command web gauge process count set 1 wait set 0
    local host=$pid
    eventually prints '' alert 'A service' 1
    eventually prints '' alert 'A service' 2
    prints '' alert 'A service' 3

    spawn sh -c 'while :; do play program web counter cache hits crash; sleep 0.05; done' 2>/dev/null
    eventually breaks health.started_processes 'A service' 1
    stop "$pid"
    stop "$web"
    eventually breaks health.live_processes 'A service' 1
    says api "process_start_time_seconds $EPOCHSECONDS"
    eventually breaks process_start_time_seconds 'A service' 2
    resume "$host"
    breaks process.count 'A service' 3
}

@test "the alert on redis is silent until it evicts" {
    start_countd -i 20ms
    says redis 'redis_evicted_keys_total 70'
    spawn ctr-poll -P redis -i 20ms redis.prom
    eventually prints '' alert redis
    spawn sh -c 'for n in $(seq 71 9999); do echo "redis_evicted_keys_total $n" >new; mv new redis.prom; sleep 0.05; done'
    eventually breaks redis_evicted_keys redis
}

@test "a program in a container is counted" {
    needs systemd-nspawn
    needs_root 'start a container'
    mkdir -p root/usr root/etc
    ln -s usr/bin usr/lib usr/lib64 root
    cp /etc/os-release root/etc
    systemd-nspawn() {
        command systemd-nspawn --private-network --bind-ro /usr --bind-ro "$CTR_BUILD:/opt" -E PATH=/opt:/usr/bin "$@"
    }
    systemd-nspawn -qD root --register=no --keep-unit true || skip "no container can be started here"
    start_countd -i 20ms
    prints 3 eval "$(recipe 'A PROGRAM')"
    eventually prints 3 ctr-get --total -P shop orders
}

@test "without systemd, the script starts all three, and starts again one that is killed" {
    needs ctr-host
    # The machine's own log is not for tests.
    mkdir bin && printf '#!/bin/sh\nexec cat >>"$2.log"\n' >bin/logger && chmod +x bin/logger
    PATH=$PWD/bin:$PATH bash -ec "$(recipe 'A MACHINE')" 3>&-
    local first
    first=$(ctr-ls -o pid host.load)
    kill -KILL "$first"
    eventually eval '(($(ctr-ls -o pid host.load) != first))'
    eventually ctr-get --total host.load queue_length
    eventually grep 'the store is' countd.log
}
