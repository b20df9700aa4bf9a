# What every test file loads. Each test runs in a scratch directory, with a $CTR_DIR of its own.
# shellcheck disable=SC2154 # bats sets $status, $output and $stderr

bats_require_minimum_version 1.5.0

# A pipeline fails if any of its commands does. So a reader that stops early, such as head or
# grep -q, can fail a test by SIGPIPE: use sed -n 1p, or grep >/dev/null. A new shell does not
# inherit this option: to pass a pipeline to a helper, use eval and not sh -c.
set -o pipefail

SOURCE=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
: "${CTR_BUILD:=$SOURCE/build}" "${CC:=cc}" "${CXX:=c++}"
PATH=$CTR_BUILD:$CTR_BUILD/countd:$CTR_BUILD/tests/programs:$SOURCE/scripts:$PATH

setup() {
    common_setup
}

teardown() {
    common_teardown
}

# bats notes the call stack before every command, in case that fails, which takes more time than
# all else that a test does. Note it when one has failed instead, unless --trace needs each.
note_stack_on_failure_only() {
    if [ "${BATS_TRACE_LEVEL:-0}" -eq 0 ] && declare -F bats_capture_stack_trace >/dev/null; then
        trap - DEBUG
        trap note_failure ERR
    fi
}

note_failure() {
    bats_error_trap
    bats_capture_stack_trace
}

common_setup() {
    note_stack_on_failure_only
    unset CTR_SOCKET CTR_KEEP CTR_PROGRAM CTR_MODE CTR_STRIPES CTR_SIZE CTR_PREEMPT NO_COLOR
    CTR_DIR=$(mktemp -d /dev/shm/ctr-test.XXXXXX)
    export CTR_DIR
    own_directory=$CTR_DIR
    started=()
    cd "$BATS_TEST_TMPDIR" || return
}

common_teardown() {
    local each
    for each in "${started[@]}"; do
        ! is_child "$each" || stop "$each" KILL
    done
    kill_descendants
    rm -rf "$own_directory"
}

# The suite uses up all pids in seconds, so that of a process that has ended may be another test's.
is_child() {
    local stat
    read -r stat 2>/dev/null <"/proc/$1/stat" && [[ ${stat##*) } == ?" $$ "* ]]
}

# Those that a test started indirectly, known by their $CTR_DIR. bats would wait for them for ever.
kill_descendants() {
    local each
    while IFS=/ read -r _ _ each _; do
        kill -KILL "$each" 2>/dev/null || true
    done < <(CTR_DIR='' exec grep -lsz "^CTR_DIR=${own_directory:?}" /proc/[0-9]*/environ)
}

# spawn COMMAND...: runs it in the background until the test ends, and sets $pid.
spawn() {
    "$@" 3>&- &
    pid=$!
    started+=("$pid")
}

# stop PID [SIGNAL]: ends a process that was spawned, and waits for it.
stop() {
    local each running=()
    kill -"${2:-TERM}" "$1" 2>/dev/null || true
    wait "$1" 2>/dev/null || true
    for each in "${started[@]}"; do
        [ "$each" = "$1" ] || running+=("$each")
    done
    started=("${running[@]}")
}

# eventually COMMAND...: repeats it until it succeeds, for 30 seconds at most. The pauses grow, so
# that a short wait ends soon and a long one leaves the processors to other tests. Within a function
# that it calls, a failure does not end the function: join the steps with &&.
eventually() {
    local deadline=$((SECONDS + 30)) milliseconds=4
    while ((SECONDS < deadline)); do
        "$@" >/dev/null 2>&1 && return
        sleep "${milliseconds}e-3"
        milliseconds=$((milliseconds < 128 ? 2 * milliseconds : 200))
    done
    "$@"
}

# start STEP...: spawns tests/programs/play, sets $pid, and returns once it has taken those steps
# or come to a "wait" among them. SIGTERM makes it exit.
start() {
    PLAY_NOTICES=$BATS_TEST_TMPDIR spawn play "$@" wait
    waited "$pid"
}

# start_indirectly COMMAND...: for a play that forks, or that another command runs. Returns once it
# has come to a "wait", and sets $player to the process that did, and $pid to the command's.
start_indirectly() {
    PLAY_NOTICES=$BATS_TEST_TMPDIR spawn "$@"
    eventually compgen -G "$BATS_TEST_TMPDIR/.waiting.*"
    player=$(compgen -G "$BATS_TEST_TMPDIR/.waiting.*")
    player=${player##*.}
    waited "$player"
}

# resume PID: takes a started program through its steps, up to the next "wait" or their end.
resume() {
    kill -USR1 "$1"
    waited "$1"
}

waited() {
    eventually test -e "$BATS_TEST_TMPDIR/.waiting.$1" -o ! -e "/proc/$1"
    rm "$BATS_TEST_TMPDIR/.waiting.$1"
}

# start_countd [OPTION...]: sets $countd_pid, and returns once it answers. It logs to countd.log.
start_countd() {
    local pid
    spawn countd "$@" 2>>countd.log
    countd_pid=$pid
    await-countd "$(socket)"
}

# socket [UID]: the path of that user's countd's.
# shellcheck disable=SC2120 # tests give it one
socket() {
    echo "$CTR_DIR/countd.${1:-$EUID}.sock"
}

# sampled [COUNT]: returns once countd has taken a sample that began after the call; or that many.
sampled() {
    await-countd "$(socket)" "${1:-1}"
}

# Returns once the store's file has all the samples so far. A thread of countd's writes them there
# a moment later, and then sleeps.
stored() {
    eventually threads_sleep "$countd_pid"
}

threads_sleep() {
    local file state
    for file in /proc/"$1"/task/*/stat; do
        read -r _ _ state _ <"$file" && [ "$state" = S ] || return
    done
}

# same ACTUAL EXPECTED
same() {
    [ "$1" = "$2" ] || {
        printf 'expected: %s\n  actual: %s\n' "$2" "$1" >&2
        return 1
    }
}

# contains TEXT PART
contains() {
    [[ $1 == *"$2"* ]] || {
        printf 'expected to find: %s\n              in: %s\n' "$2" "$1" >&2
        return 1
    }
}

# between LEAST MOST ACTUAL
between() {
    awk -v least="$1" -v most="$2" -v x="$3" 'BEGIN { exit !(x != "" && least <= x && x <= most) }' ||
        same "$3" "$1 to $2"
}

# within PERCENT ACTUAL EXPECTED
within() {
    awk -v p="$1" -v a="$2" -v b="$3" 'BEGIN { exit !(a != "" && (a - b) ^ 2 < (b * p / 100) ^ 2) }' ||
        same "$2" "within $1% of $3"
}

# prints EXPECTED COMMAND...: the command succeeds with that output.
prints() {
    local actual
    actual=$("${@:2}") && same "$actual" "$1"
}

# holds [JQ-OPTION...] FILTER: there is JSON on standard input, and the filter gives nothing but
# true. jq's own exit status would pass an empty input, and judge only the last of several results.
holds() {
    local json results
    json=$(cat)
    if [[ $json != *[![:space:]]* ]]; then
        printf 'no JSON to judge by: %s\n' "$*" >&2
        return 1
    fi
    results=$(jq -c "$@" <<<"$json" | sort -u) || return
    if [ "$results" != true ]; then
        printf 'expected true of: %s\n          actual: %s\n              in: %.2000s\n' \
            "$*" "$results" "$json" >&2
        return 1
    fi
}

# refuses STATUS PART COMMAND...: it fails with one line on stderr that holds PART.
refuses() {
    run "-$1" --separate-stderr "${@:3}" && contains "$stderr" "$2" &&
        same "${stderr%%$'\n'*}" "$stderr"
}

# poke FILE OFFSET BYTES: overwrites them, with escapes as for printf.
poke() {
    printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# counting NAME VALUE...: makes ./NAME, whose runs add those values to a.b, round and round.
counting() {
    printf '%s\n' "${@:2}" >"$1.values"
    # shellcheck disable=SC2016 # the script expands them
    printf '%s\n' '#!/bin/sh' 'read n <$0.values; echo $n >>$0.values; sed -i 1d $0.values' \
        'exec play counter A B add $n' >"$1"
    chmod +x "$1"
}

needs() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

needs_root() {
    [ "$EUID" -eq 0 ] || skip "only root can $1"
}

needs_tracing() {
    needs strace
    strace -o /dev/null true || skip "processes cannot be traced here"
}

needs_little_endian() {
    [ "$(printf '\1\0' | od -An -tu2)" -eq 1 ] || skip "the fixtures are little-endian"
}

needs_shared_library() {
    [ -e "$CTR_BUILD/.libs/libcounter.so" ] || skip "the shared library was not built"
    skip_if_sanitized "a plain program cannot load the library"
}

# let_others_in COMMAND...: sets $alice, $bob and $carol to prefixes that run a command as another
# user. Carol is in Alice's group. They may not be able to reach the build, so they get copies of
# those commands, and $CTR_DIR becomes like /dev/shm.
# shellcheck disable=SC2034 # the tests use them
let_others_in() {
    local copied
    needs_root "act as other users"
    needs setpriv
    chmod 1777 "$CTR_DIR"
    mapfile -t copied < <(command -v "$@")
    install -D -t "$CTR_DIR/bin" "${copied[@]}"
    PATH=$CTR_DIR/bin:$PATH
    alice=(setpriv --reuid 61001 --regid 61001 --clear-groups)
    bob=(setpriv --reuid 61002 --regid 61002 --clear-groups)
    carol=(setpriv --reuid 61003 --regid 61003 --groups 61001)
}

# Not so in a tarball, even one that is unpacked inside a checkout.
is_git_checkout() {
    [ "$(git -C "$SOURCE" rev-parse --show-toplevel 2>/dev/null)" = "$(realpath "$SOURCE")" ]
}

is_sanitized() {
    grep -q '^CFLAGS.*-fsanitize' "$CTR_BUILD/Makefile"
}

skip_if_sanitized() {
    ! is_sanitized || skip "under sanitizers, $1"
}
