# shellcheck shell=bash disable=SC2034
# What every part of scripts/bench sources first. It leaves the part in an empty directory, with an
# empty CTR_DIR in memory and the built programs on PATH, and removes both when the part ends.
set -euo pipefail
shopt -s inherit_errexit

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(cd "${CTR_BUILD:-$top/build}" && pwd)
unset "${!CTR_@}"
scratch=$(mktemp -d -t ctr-bench.XXXXXX)
shared=$(mktemp -d /dev/shm/bench.XXXXXX)
export CTR_DIR=$shared LC_ALL=C PATH=$scratch:$build:$build/countd:$PATH
cd "$scratch"

# Flags for a program that uses the library: one of the last two goes after its sources.
include=(-O2 -D_GNU_SOURCE -pthread -I"$top/libcounter/include")
link_shared=(-L"$build/.libs" "-Wl,-rpath,$build/.libs" -lcounter)
link_static=("$build/.libs/libcounter.a")

clean_up() {
    local running
    mapfile -t running < <(jobs -p)
    stop "${running[@]}"
    rm -rf "$scratch" "$shared"
}
trap clean_up EXIT

# stop PID...: ends background jobs. Those still running when the part ends are stopped for it.
stop() {
    [ $# -gt 0 ] || return 0
    kill "$@" 2>/dev/null || :
    kill -CONT "$@" 2>/dev/null || :
    wait "$@" 2>/dev/null || :
}

# await COMMAND...: waits until it succeeds, for a minute at most.
await() {
    local deadline=$((SECONDS + 60))
    until "$@" &>/dev/null; do
        ((SECONDS < deadline)) || { echo "bench: gave up waiting for: $*" >&2 && return 1; }
        sleep 0.02
    done
}

# compile NAME [FLAG...]: builds tests/bench/NAME.c, with the shared library, as the command NAME.
compile() {
    cc "${include[@]}" -o "$scratch/$1" "$top/tests/bench/$1.c" "${@:2}" "${link_shared[@]}"
}

skipped() {
    echo "skipped: $*"
}

# have COMMAND PACKAGE: whether a peer is installed. Reports the skip if not.
have() {
    command -v "$1" >/dev/null || { skipped "$1 is missing (package $2)" && return 1; }
}

# race ROUNDS COMMAND... [::: COMMAND...]...: runs the commands in turn, ROUNDS times over, with no
# shell and output discarded. Each may start with NAME=VALUE words. Sets arrays, by position:
# wall (median) and cpu (median), both in milliseconds, and memory (peak resident KiB).
race() {
    local results w c m
    results=$("$build/tests/bench/race" "$@")
    wall=() cpu=() memory=()
    while read -r w c m; do
        wall+=("$w") cpu+=("$c") memory+=("$m")
    done <<<"$results"
}

# calc EXPRESSION: its value, in floating point.
calc() {
    awk "BEGIN { printf \"%.10g\\n\", ($1) }"
}

rounded() {
    printf '%.*f' "$(calc "$1 == int($1) || $1 >= 100 ? 0 : $1 >= 10 ? 1 : 2")" "$1"
}

# figure WHAT EXPRESSION [UNIT]: prints a measurement that has no target. WHAT fits 50 columns.
figure() {
    local value
    value=$(calc "$2")
    value=$(rounded "$value")
    printf '%-50s %8s%s\n' "$1" "$value" "${3:+ $3}"
}

# target WHAT EXPRESSION '<='|'>='|'==' BOUND [UNIT]: prints a measurement and its verdict.
# The unit is x (a ratio) unless given.
target() {
    local value verdict=MISSED
    value=$(calc "$2")
    [ "$(calc "$value $3 $4")" = 0 ] || verdict=met
    value=$(rounded "$value")
    printf '%-50s %8s %-3s %s %-4s %s\n' "$1" "$value" "${5-x}" "$3" "$4" "$verdict"
}
