# shellcheck shell=bash
# How far the default store reaches with 200 counters and 50 timers, whether one process or sixteen
# do the work. tests/bench/history.c fills it on a simulated clock, until every tier has overflowed.
# And how long a real countd takes to add up many timers that each use hundreds of buckets.
. "$(dirname "$0")/lib.sh"
# shellcheck source=countd.bash
. "$top/tests/bench/countd.bash"

build_history
for processes in 1 16; do
    read -r seconds minutes hours slow_seconds slow_minutes slow_hours < <(
        "$history" fill "$shared/$processes" 16 200 50 "$processes" 540 1200 2100
    )
    target "countd: timers in 16M, $processes processes: seconds for" "$seconds / 60" '>=' 15 min
    target '  each minute for' "$minutes / 3600" '>=' 12 h
    target '  each hour for' "$hours / 86400" '>=' 14 d
    figure '  the slowest spans of each second for' "$slow_seconds / 60" min
    figure '  of each minute for' "$slow_minutes / 3600" h
    figure '  of each hour for' "$slow_hours / 86400" d
    figure '  in a file of' "$(stat -c %s "$shared/$processes") / 2^20" MiB
done

start_daemon --memory 4G --store "$shared/wide"
make -s -C "$build" tests/programs/wide >/dev/null
CTR_SIZE=2G "$build/tests/programs/wide" timers 40000 1000 0
has_counted_all() {
    [ "$(ctr-get --total wide.time:count)" = 40000000 ]
}
await has_counted_all
race 3 ctr-get --total wide.time:p99
target 'countd: the total of 40,000 timers of 1,000 spans each' "${wall[0]} / 1000" '<=' 1 s
stop "$daemon"
