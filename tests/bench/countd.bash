# What the benchmarks of countd share. They concern the countd $daemon, in $CTR_DIR.
# shellcheck disable=SC2034,SC2154 # lib.sh sets $shared

# status KEY
status() {
    curl -sf --unix-socket "$CTR_DIR/countd.$EUID.sock" http://localhost/v1/status |
        jq -n "input | .$1 // error(\"no $1\")"
}

has_samples() {
    (($(status samples) >= $1)) || { sleep 0.1 && false; }
}

has_rounds() {
    (($(ctr-get rising.rounds) >= $1))
}

# In nanoseconds.
processor_time() {
    awk '{ sum += $1 } END { printf "%.0f", sum }' "/proc/$daemon/task/"*/schedstat
}

# In KiB.
resident() {
    awk '$1 == "VmRSS:" { print $2 }' "/proc/$daemon/status"
}

start_daemon() {
    countd "$@" &
    daemon=$!
    await status samples
}

# setting NAME SERIES ONE-IN POLL-MICROSECONDS [OPTION...]: starts $daemon and $writer, in a new
# $CTR_DIR. See rising.c.
setting() {
    CTR_DIR=$shared/$1
    mkdir "$CTR_DIR"
    start_daemon "${@:5}"
    rising "$2" "$3" "$daemon" "$4" &
    writer=$!
}

# Sets $history, the program that fills a store on a simulated clock.
build_history() {
    make -s -C "$build" tests/bench/history >/dev/null
    history=$build/tests/bench/history
}
