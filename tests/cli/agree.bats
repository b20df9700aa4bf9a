#!/usr/bin/env bats
# Reading directly and asking countd give the same answers.
# shellcheck disable=SC2154 # the helpers set $pid
load helpers
load http

# Adds a few random updates to $steps, some of them to series that are defined only now.
add_updates() {
    local count
    for ((count = RANDOM % 4 + 1; count > 0; count--)); do
        case $((RANDOM % 5)) in
        0) steps+=(counter Jobs Done add $((RANDOM + 1))) ;;
        1) steps+=(label code "$((RANDOM % 3))" counter HTTP Requests add $((RANDOM % 99 + 1))) ;;
        2) steps+=(histogram Body Bytes observe $((RANDOM * 31))) ;;
        3) steps+=(gauge Pool Size add $((RANDOM % 50 - 10))) ;;
        4) steps+=(sleep $((RANDOM % 40))) ;;
        esac
    done
}

# Starts a process, which waits after its first counts. Resumed, it lives a random life.
start_life() {
    local steps=(program "web$((RANDOM % 2))" counter Jobs Done add $((RANDOM * 1000)) wait)
    local endings=('' crash wait)
    add_updates
    ((RANDOM % 3)) || steps+=(program "renamed$((RANDOM % 2))")
    add_updates
    ((RANDOM % 3)) || steps+=(fork)
    add_updates
    # shellcheck disable=SC2206 # no ending at all is an exit
    steps+=(counter Test Lives add 1 ${endings[RANDOM % 3]})
    PLAY_NOTICES=$BATS_TEST_TMPDIR spawn play "${steps[@]}"
    waited "$pid"
    lives+=("$pid")
}

SELECTORS=('jobs.*' 'http.*' 'pool.*' 'test.*' 'body.*' 'body.*:sum')

# Over all programs, since the two divide a renamed process's counts differently.
sum_by_name() {
    awk '{ sum[$1] += $2 } END { for (name in sum) if (sum[name]) printf "%s %.0f\n", name, sum[name] }' | sort
}

# The watch's last sample but one, since the last may be half written.
direct_window() {
    awk '$1 != time { time = $1; whole = lines; lines = "" } $3 != "-" { lines = lines $2 " " $3 "\n" }
        END { printf "%s", whole }' watched | sum_by_name
}

windows_agree() {
    local from_countd
    from_countd=$(ctr-ls --since "@$began" -o name,value "${SELECTORS[@]}" | sum_by_name)
    contains "$from_countd" "test.lives ${#lives[@]}" && same "$(direct_window)" "$from_countd"
}

play_lives() {
    local lives=() watcher
    RANDOM=$1
    start_countd -i 20ms
    for _ in 1 2 3 4; do start_life; done
    sampled 2
    began=${EPOCHREALTIME/,/.}
    sampled
    spawn ctr-watch --direct -w 1h -i 50ms -o time,name,value "${SELECTORS[@]}" >watched 2>warnings
    watcher=$pid
    eventually test -s watched
    for _ in 1 2 3 4 5 6; do
        start_life
        eventually grep -qF ".$pid." "/proc/$watcher/maps"
    done
    kill -USR1 "${lives[@]}"
    eventually windows_agree
    run -1 grep -v 'no series matches' warnings
}

@test "random lives of processes give one window, read directly or from countd: seed 1" { play_lives 1; }
@test "random lives of processes give one window, read directly or from countd: seed 2" { play_lives 2; }
@test "random lives of processes give one window, read directly or from countd: seed 3" { play_lives 3; }
