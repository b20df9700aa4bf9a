# shellcheck shell=bash
# How far the default store reaches with 200 counters and 50 timers, whether one process or sixteen
# do the work. tests/bench/history.c fills it on a simulated clock, until every tier has overflowed.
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
