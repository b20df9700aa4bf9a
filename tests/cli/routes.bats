#!/usr/bin/env bats
# countd's routes, their parameters and their errors, as curl sees them.
# shellcheck disable=SC2154 # the helpers set $pid and the like

load helpers
load http

start_two_programs() {
    start program db counter cache hits add 5
    start program web counter cache hits add 7 gauge pool size set 4 \
        label code 200 counter http requests add 20 label code 500 counter http requests add 2 "$@"
}

# fails STATUS PART TARGET [CURL-OPTION...]: the reply is a JSON error that holds PART.
fails() {
    prints "$1 application/json" curl -sS -o body -w '%{http_code} %{content_type}' \
        --unix-socket "$(socket)" "http://localhost$3" "${@:4}"
    contains "$(jq -r .error body)" "$2"
}

@test "/v1/status describes countd" {
    start_two_programs
    start_countd -i 50ms --size 1M
    sampled 2
    prints "[\"ctr-status\",1,$countd_pid,50000000,true,null]" \
        pick /v1/status '[.format, .version, .pid, .interval, .stored, .listen]'
    prints true pick /v1/status '.arenas >= 2 and .series >= 5 and .history > 0 and
        .used > 0 and .used <= .size and .size <= 1048576 and .missed >= 0 and .stale == 0 and
        .memory > 0 and .memory < .memory_limit and [.tiers[].step] == [5e7, 3e9, 18e10]'
}

@test "/v1/snapshot is what ctr-ls prints" {
    start_two_programs histogram http body observe 100 timer clang parse observe 5000 mark hello
    start_countd
    diff <(ctr-ls -j -P web | jq -S 'del(.time)') \
        <(ask '/v1/snapshot?program=web' | jq -S 'del(.time)')
}

@test "parameters choose series, and can be repeated" {
    start_two_programs
    start_countd
    local route values='[.series[].value] | sort'
    for route in snapshot totals; do
        prints '[5,7]' pick "/v1/$route?select=cache.hits" "$values"
        prints '[4,5,7]' pick "/v1/$route?select=Cache.*&select=pool.size" "$values"
        prints '[2]' pick "/v1/$route?select=http.requests%7Bcode=%22500%22%7D" "$values"
        prints '[4,7]' pick "/v1/$route?program=w*&exclude=http.*" "$values"
        prints '[20]' pick "/v1/$route?label=code=2*" "$values"
        prints '[7]' pick "/v1/$route?select=cache.hits&arena=$(cd "$CTR_DIR" && echo ctr.web.*)" \
            "$values"
        prints '[]' pick "/v1/$route?select=nothing" "$values"
    done
}

@test "all=true adds the arenas of ended processes" {
    start_two_programs
    start_countd
    stop "$pid" KILL
    prints '[5]' pick '/v1/snapshot?select=cache.hits&all=false' '[.series[].value]'
    prints '[5,7]' pick '/v1/snapshot?select=cache.hits&all=true' '[.series[].value]'
}

@test "/v1/increase, /v1/totals and /v1/history tell of the past" {
    start program web counter cache hits add 100 wait add 23 mark warm
    start_countd -i 50ms
    sampled
    resume "$pid"
    sampled
    prints '[23,true]' pick '/v1/increase?select=cache.hits&window=1h' \
        '[.series[].value, .window > 0 and .window < 3600e9]'
    prints 123 pick '/v1/totals?select=cache.hits&ago=0' '.series[].value'
    prints 100 pick '/v1/totals?select=cache.hits&ago=1h' '.series[].value'
    ask '/v1/history?select=cache.hits' >history
    prints $'100\n123' uniq <(jq '.series[].value' history)
    prints warm jq -r '.marks[].text' history
    prints true jq -s '.[0].elapsed == 0 and all(.[1:][]; .elapsed > 0)' history
    prints "$(wc -l <history)" jq -s length history
    tail -n 1 history | prints 123 ctr-get -f - cache.hits
}

@test "/v1/marks has marks and no series, and with processes=true their starts and ends too" {
    start_countd -i 50ms
    start program web counter cache hits add 1 mark deployed
    sampled
    stop "$pid" KILL
    prints '[["deployed"],[]]' pick '/v1/marks?program=web' '[[.marks[].text], .series]'
    eventually prints '["start",null,"death"]' pick '/v1/marks?program=web&processes=true' '[.marks[].event]'
}

@test "a mistake gets a JSON error that names it" {
    start_countd
    fails 404 /v1/snapshot /v2/snapshot
    fails 405 GET /v1/status -d x=1
    fails 400 'colour: not a parameter' '/v1/snapshot?colour=red'
    fails 400 'window: not a parameter' '/v1/snapshot?window=1s'
    fails 400 'window=soon' '/v1/increase?window=soon'
    fails 400 'window=0' '/v1/history?window=0'
    fails 400 'ago=-1' '/v1/totals?ago=-1'
    fails 400 'select=a:p200' '/v1/totals?select=a:p200'
    fails 400 'label=code' '/v1/totals?label=code'
    fails 400 'all=maybe' '/v1/snapshot?all=maybe'
    fails 400 'all=: ' '/v1/snapshot?all'
    fails 400 NUL '/v1/snapshot?select=a%00b'
    fails 400 '"\xff' '/v1/snapshot?all=%22%ff'
    fails 400 'more than 1000' "/v1/snapshot?$(printf 'select=a%d&' {1..1001})"
}

@test "a large reply arrives whole, in HTTP/1.1 and 1.0, and HEAD has no body" {
    start many 20000
    start_countd
    local whole='[.series[].value] | [length, add]'
    prints '[20000,199990000]' pick '/v1/snapshot?select=many.*' "$whole"
    ask '/v1/totals?select=many.*' --http1.0 -H 'Connection: keep-alive' |
        prints '[20000,199990000]' jq -c "$whole"
    prints 199990000 ctr-get --daemon --sum 'many.*'
    contains "$(ask /v1/snapshot --head)" 'Content-Type: application/json'
}

@test "HEAD gets no byte of a body, on any route or with an error" {
    start_countd
    local route
    for route in /v1/status /v1/totals /metrics /nowhere; do
        prints '' curl -s -X HEAD --ignore-content-length --unix-socket "$(socket)" "localhost$route"
    done
}

@test "TCP serves /metrics alone" {
    start program web counter cache hits add 7
    start_countd --listen 127.0.0.1:0 --expose all
    local route url
    url=http://$(tcp_address)
    contains "$(curl -sSf --noproxy '*' "$url/metrics")" \
        "cache_hits_total{program=\"web\",user=\"$(id -un)\"} 7"
    for route in / /answer /v1/{status,snapshot,increase,totals,history,marks} /metrics/../v1/status; do
        prints 404 curl -s --noproxy '*' --path-as-is -o body -w '%{http_code}' "$url$route"
    done
}

@test "a bad or busy --listen address is refused" {
    local address
    for address in 9464 127.0.0.1: 127.0.0.1:65536 127.0.0.1:web ::1:9464; do
        refuses 2 "--listen $address: not ADDRESS:PORT" countd --listen "$address"
    done
    start_countd --listen 127.0.0.1:0
    address=$(tcp_address)
    mkdir "$CTR_DIR/other"
    CTR_DIR=$CTR_DIR/other refuses 2 'already in use' countd --listen "$address"
}

@test "countd tells systemd that it is ready, and counts a job that runs at once" {
    needs python3
    local name
    for name in "$CTR_DIR/notify" "@$CTR_DIR"; do
        rm -f message
        spawn python3 -Sc 'import socket, subprocess, sys
manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
manager.bind(sys.argv[1].replace("@", "\0"))
open("message", "w").close()
while (message := manager.recv(99)).startswith(b"EXTEND"): pass
subprocess.run("play program job counter jobs run add 1".split())
open("message", "wb").write(message)' "$name"
        eventually test -e message
        NOTIFY_SOCKET=$name start_countd
        eventually prints READY=1 cat message
        ctr-get --total jobs.run >>totals
        stop "$countd_pid"
    done
    prints $'1\n2' cat totals
}

@test "countd keeps putting off systemd's time-out until a migration is done" {
    needs python3
    skip_if_sanitized "nothing can be preloaded"
    $CC -shared -fPIC -D_GNU_SOURCE -o stuck.so "$SOURCE/tests/programs/stuck-disk.c"
    cp "$SOURCE/tests/fixtures/version-1.store" store
    spawn python3 -Suc 'import socket, sys
manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
manager.bind(sys.argv[1])
while True: print(manager.recv(99).decode())' "$CTR_DIR/notify" >messages
    eventually test -S "$CTR_DIR/notify"
    touch stuck
    NOTIFY_SOCKET=$CTR_DIR/notify LD_PRELOAD=$PWD/stuck.so spawn countd --store store 2>countd.log
    eventually awk 'END { exit NR < 3 }' messages
    prints EXTEND_TIMEOUT_USEC=30000000 uniq messages
    rm stuck
    eventually prints READY=1 tail -n 1 messages
    prints 600 ctr-get --total http.requests
}

@test "the systemd unit is valid, and hardened" {
    needs systemd-analyze
    [ -f "$CTR_BUILD/scripts/countd.service" ] || skip "the unit was not configured"
    sed "s|^ExecStart=[^ ]*|ExecStart=$(command -v countd)|" "$CTR_BUILD/scripts/countd.service" \
        >countd.service
    run -0 systemd-analyze verify --man=no ./countd.service
    same "$(grep countd <<<"$output")" ""
    systemd-analyze security --help | grep -- --offline || skip "systemd is older than 250"
    systemd-analyze security --offline=true --threshold=30 ./countd.service
}

@test "configure refuses libevent 2.1.8, with which countd crashes" {
    [ -x "$SOURCE/configure" ] || skip "configure has not been generated"
    [ ! -e "$SOURCE/config.status" ] || skip "the source was configured in place"
    local library
    for library in libevent_core libevent_extra; do
        printf 'Name: %s\nDescription: old\nVersion: 2.1.8-stable\n' $library >$library.pc
    done
    PKG_CONFIG_PATH=$PWD run -1 "$SOURCE/configure" --quiet
    contains "$output" 'libevent_core >= 2.1.10'
}
