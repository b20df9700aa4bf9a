#!/usr/bin/env bats
# countd's socket: its file, who is let in and trusted, and clients that behave badly.
# shellcheck disable=SC2154 # bats sets $stderr

load helpers
load http

REQUEST=$'GET /v1/snapshot HTTP/1.1\r\n\r\n'

# start_pester COUNT TEXT [flood]: sets $pid, and $taken to the bytes that the socket took.
start_pester() {
    rm -f taken
    spawn "${as_user[@]}" pester "$(socket)" "$@" >taken
    eventually test -s taken
    taken=$(<taken)
}

descriptors() {
    find "/proc/$countd_pid/fd" -mindepth 1 | wc -l
}

peak_kilobytes() {
    awk '/^VmHWM/ { print $2 }' "/proc/$countd_pid/status"
}

# The pids of countd's children that have not ended.
workers() {
    { grep -ls "^[0-9]* (countd) [^Z] $countd_pid " /proc/[0-9]*/stat || true; } | cut -d / -f 3
}

has_worker() {
    [ "$(workers)" ]
}

# Half a second costs countd less than a tenth of one.
does_not_spin() {
    local before after
    before=$(awk '{ print $14 + $15 }' "/proc/$countd_pid/stat")
    sleep 0.5
    after=$(awk '{ print $14 + $15 }' "/proc/$countd_pid/stat")
    ((after - before < 10))
}

@test "a stale socket counts as no countd, and the next countd replaces it" {
    start counter cache hits add 7
    start_countd
    stop "$countd_pid" KILL
    [ -S "$(socket)" ]
    refuses 2 'not running' ctr-get --daemon cache.hits
    start_countd
    prints 7 ctr-get --daemon cache.hits
    stop "$countd_pid"
    [ ! -e "$(socket)" ]
}

@test "a socket that is removed is made again" {
    start_countd -i 50ms
    rm "$(socket)"
    eventually ask /v1/status
}

@test "CTR_SOCKET moves the socket, but never onto a file or another countd" {
    start counter cache hits add 7
    export CTR_SOCKET=$CTR_DIR/elsewhere
    echo precious >"$CTR_SOCKET"
    refuses 2 'elsewhere: exists, and is not a socket' countd
    prints precious cat "$CTR_SOCKET"
    rm "$CTR_SOCKET"
    spawn countd
    eventually prints 7 ctr-get --daemon cache.hits
    [ ! -e "$(socket)" ]
    mkdir "$CTR_DIR/other"
    CTR_DIR=$CTR_DIR/other refuses 2 'elsewhere: in use' countd
    prints 7 ctr-get --daemon cache.hits
    CTR_SOCKET=$CTR_DIR/$(printf %0100d 0)
    CTR_DIR=$CTR_DIR/other refuses 2 '107 bytes' countd
}

@test "a command gives up on a stopped countd" {
    start counter cache hits add 7
    start_countd
    kill -STOP "$countd_pid"
    refuses 2 'countd: no answer in 5 seconds' ctr-get --total cache.hits
}

@test "a command waits for its answer for as long as countd is well" {
    start many 50000
    start_countd
    local exclusions=() i worker
    for i in {1..900}; do exclusions+=(--exclude "*x$i*y"); done
    spawn ctr-get --total "${exclusions[@]}" many.c49999 >answer
    eventually has_worker
    worker=$(workers)
    kill -STOP "$worker"
    sleep 6
    kill -CONT "$worker"
    wait "$pid"
    prints 49999 cat answer
}

# The programs in a scrape over TCP, from a countd that is started by the command given.
exposed_by() {
    "$@" --listen 127.0.0.1:0 2>log &
    local countd=$! owner=$EUID address
    [[ $1 == countd ]] || owner=$3
    await-countd "$(socket "$owner")"
    address=$(curl -sSf --unix-socket "$(socket "$owner")" localhost/v1/status | jq -r .listen)
    curl -sSi --noproxy '*' "http://$address/metrics" >scrape
    kill "$countd"
    wait "$countd"
    sed -n 's/^cache_hits_total{program="\([a-z]*\)".*/\1/p' scrape | sort | xargs
}

@test "TCP is served only the series that countd was told to expose" {
    let_others_in countd ctr-get play pester
    spawn play program roots counter cache hits add 1 wait
    spawn "${alice[@]}" play program alices counter cache hits add 1 wait
    spawn "${bob[@]}" play program bobs counter cache hits add 1 wait
    CTR_MODE=640 spawn "${bob[@]}" play program team counter cache hits add 1 wait
    CTR_MODE=644 spawn "${bob[@]}" play program open counter cache hits add 1 wait
    eventually prints 5 ctr-get cache.hits
    prints '' exposed_by countd
    contains "$(sed -n 1p scrape)" '403 say whose series TCP may serve: start countd with --expose'
    contains "$(<log)" 'will fail: say whose series'
    prints open exposed_by countd --expose public
    prints 'alices open' exposed_by countd --expose 61001
    prints 'alices open roots' exposed_by countd --expose root,61001
    prints 'alices bobs open roots team' exposed_by countd --expose all
    prints 'alices open' exposed_by "${alice[@]}" countd
    prints open exposed_by "${alice[@]}" countd --expose public
    refuses 2 "no user 'alise'" countd --expose alise
}

@test "root's countd shows each user their own, and what an arena's mode allows" {
    let_others_in countd ctr-get play pester
    start_countd -i 50ms
    spawn "${alice[@]}" play program web counter cache hits add 1 mark private wait
    spawn "${bob[@]}" play program web counter cache hits add 20 wait
    CTR_MODE=640 spawn "${bob[@]}" play program team counter cache hits add 300 wait
    CTR_MODE=644 spawn "${bob[@]}" play program open counter cache hits add 4000 wait
    eventually prints 4321 ctr-get --total cache.hits
    sampled
    local option route
    for option in --daemon --total; do
        prints 4001 "${alice[@]}" ctr-get "$option" cache.hits
        prints 4320 "${bob[@]}" ctr-get "$option" cache.hits
        prints 4300 setpriv --reuid 61003 --regid 61003 --groups 7,61002 ctr-get "$option" cache.hits
    done
    "${alice[@]}" ctr-get --history cache.hits | tail -n 1 | prints 4001 cut -f2
    for route in /v1/{snapshot,increase,totals,history} /metrics; do
        "${bob[@]}" curl -qsSf --unix-socket "$(socket)" "http://localhost$route" >answer
        grep -q 'cache.hits' answer
        run -1 grep -E 'uid": 61001|user="61001|private' answer
    done
}

@test "a user's own countd comes before root's, and is closed to others" {
    let_others_in countd ctr-get play pester
    start_countd
    spawn "${alice[@]}" play counter cache hits add 1 wait
    spawn "${alice[@]}" countd
    await-countd "$(socket 61001)"
    prints 600 stat -c %a "$CTR_DIR/countd.61001.sock"
    kill -STOP "$countd_pid"
    eventually prints 1 "${alice[@]}" ctr-get --total cache.hits
}

@test "another user's socket in root's place is not believed, and does not keep root out" {
    let_others_in countd ctr-get play pester
    start counter cache hits add 7
    CTR_SOCKET=$(socket) spawn "${bob[@]}" countd
    eventually ask /v1/status
    run -2 --separate-stderr "${alice[@]}" ctr-get --total cache.hits
    contains "$stderr" 'ignored, as it belongs to user 61002'
    chown 0 "$(socket)"
    run -2 --separate-stderr ctr-get --total cache.hits
    contains "$stderr" 'ignored, as it belongs to user 61002'
    chown 61002 "$(socket)"
    start_countd
    eventually prints 7 ctr-get --total cache.hits
}

@test "clients that never read hold up neither sampling nor others, in bounded memory" {
    start many 50000
    start_countd -i 200ms
    local before
    before=$(peak_kilobytes)
    start_pester 50 "$REQUEST"
    prints 49999 ctr-get --daemon many.c49999
    sampled 3
    # Four fit the limit, and as many may be on their way out.
    (($(workers | wc -l) <= 8))
    skip_if_sanitized "freed memory is held back"
    (($(peak_kilobytes) < 2 * before))
}

@test "large answers are whole, and leave no process or descriptor behind" {
    start many 10000
    start_countd -i 1h
    local route idle
    idle=$(descriptors)
    for route in snapshot increase totals history; do
        prints 1111 pick "/v1/$route?select=many.c9*" '.series | length'
    done
    ask /metrics | prints 10000 grep -c '^many_'
    eventually prints "" workers
    eventually eval "((\$(descriptors) <= $idle))"
}

@test "sampling goes on during a costly question, whose death is not taken for an answer" {
    start many 50000
    start_countd -i 20ms
    spawn ask "/v1/totals?$(printf 'exclude=*x%d*y&' {1..999})all=true" -o answer
    eventually has_worker
    local worker
    worker=$(workers)
    kill -STOP "$worker"
    sampled 3
    kill -KILL "$worker"
    wait "$pid" && false
    prints 49999 ctr-get --total many.c49999
}

@test "a countd that is killed in mid-answer leaves nothing in the next one's way" {
    start many 10000
    start_countd
    start_pester 1 "$REQUEST"
    eventually has_worker
    local worker
    worker=$(workers)
    eventually eval "! ls -l /proc/$worker/fd | grep -e socket: -e '\.alive' -e '\.store'"
    stop "$countd_pid" KILL
    eventually eval "! grep '(countd) [^Z]' /proc/$worker/stat"
}

@test "a huge request is refused, and what follows a request is not buffered" {
    start many 5000
    start_countd -i 50ms
    local text
    for text in 'GET /' $'GET / HTTP/1.1\r\nX: ' "$REQUEST" \
        $'POST / HTTP/1.1\r\nContent-Length: 999999999\r\n\r\n' \
        $'POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n'; do
        start_pester 1 "$text" flood
        ((taken < 4000000))
    done
    does_not_spin
    prints 4999 ctr-get --daemon many.c4999
}

@test "a chunk's size that never ends is cut off at once, however fast it comes" {
    start_countd
    local try
    for try in {1..40}; do
        start_pester 1 $'POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n' flood
        ((taken < 300000 + $(</proc/sys/net/core/wmem_default))) || same "$try: $taken" less
        stop "$pid"
    done
}

@test "unfinished requests take a bounded number of descriptors, and others are still served" {
    start counter cache hits add 7
    start_countd -i 50ms
    local idle
    idle=$(descriptors)
    start_pester 400 'GET /v1/sta'
    prints 7 ctr-get --daemon cache.hits
    (($(descriptors) <= idle + 257))
    does_not_spin
    stop "$pid"
    eventually eval "((\$(descriptors) <= $idle))"
}

@test "clients may leave in mid-reply, and countd stops cleanly with others in every state" {
    start many 3000
    start_countd -i 20ms
    local route
    for route in /v1/snapshot /v1/history /metrics large /v1/snapshot /v1/history /metrics; do
        if [ "$route" = large ]; then
            start many 10000
            continue
        fi
        same "$(ask "$route" 2>/dev/null | head -c 1 | wc -c)" 1
        start_pester 1 "GET $route HTTP/1.1"$'\r\n\r\n'
    done
    start_pester 1 'GET /v1/sta'
    sampled 2
    kill "$countd_pid"
    wait "$countd_pid"
}

@test "one user's crowd of clients does not displace another's" {
    let_others_in countd ctr-get play pester
    start many 5000
    start_countd
    mkfifo pipe
    spawn ask '/v1/snapshot?select=many.*' -o pipe
    exec {slow}<pipe
    as_user=("${bob[@]}")
    start_pester 400 'GET /v1/sta'
    ask /v1/status
    prints 5000 jq '.series | length' <&"$slow"
}

@test "with no descriptor left, countd keeps sampling, does not spin, and recovers" {
    needs prlimit
    start counter cache hits add 7
    start_countd -i 50ms
    local before
    before=$(pick /v1/status .samples)
    prlimit --pid "$countd_pid" --nofile="$(($(descriptors) + 5)):"
    start_pester 30 'GET /v1/sta'
    eventually grep 'cannot accept clients for now' countd.log
    does_not_spin
    stop "$pid"
    eventually prints 7 ctr-get --daemon cache.hits
    prints true pick /v1/status ".samples >= $before + 3"
}
