# shellcheck shell=bash
# How often ctr-diff --exec is wrong or unsure about run.wall_time<=+2%, for a command of about 5 ms
# against itself and against a rise of 20%. It is tried with no -r and with -r 20, under three loads:
#   idle       none of ours
#   shifting   a process for each CPU, and one more, each busy and idle by turns for 20 to 500 ms
#   saturated  two processes for each CPU, always busy
# BENCH_LOADS chooses among those. BENCH_TRIALS sets how many times each is tried; it takes 300 to
# show a rate below 1 in 100.
. "$(dirname "$0")/lib.sh"

trials=${BENCH_TRIALS:-20}
cc "${include[@]}" -o spin "$top/tests/bench/spin.c"

# The rise is in the command's whole time, which includes its start.
race 31 spin 0 ::: spin 10000000
step=$(calc "(${cpu[1]} - ${cpu[0]}) / 10000000")
usual=$(calc "int((5 - ${cpu[0]}) / $step)")
risen=$(calc "int((6 - ${cpu[0]}) / $step)")

start_load() {
    local i
    if [ "$1" = shifting ]; then
        for ((i = 0; i <= $(nproc); i++)); do spin load "$i" & done
    elif [ "$1" = saturated ]; then
        for ((i = 0; i < 2 * $(nproc); i++)); do spin 1000000000000000 & done
    fi
}

# try STEPS [OPTION...]: sets ended[STATUS] to the percentage of trials that had each exit status.
try() {
    local i status counts=(0 0 0)
    for ((i = 0; i < trials; i++)); do
        status=0
        ctr-diff --exec "${@:2}" --limit 'run.wall_time<=+2%' "spin $usual" "spin $1" \
            </dev/null >/dev/null 2>errors || status=$?
        ((status < 2)) || grep -q 'is unsure' errors || { cat errors >&2 && exit 2; }
        counts[status]=$((counts[status] + 1))
    done
    ended=("100 * ${counts[0]} / $trials" "100 * ${counts[1]} / $trials" "100 * ${counts[2]} / $trials")
}

# judge LOAD [OPTION...]
judge() {
    try "$usual" "${@:2}"
    target "$*: itself is broken" "${ended[1]}" '<=' 1 %
    if [ "$1" = idle ]; then
        target "$*: itself is unsure" "${ended[2]}" '<=' 1 %
    else
        figure "$*: itself is unsure" "${ended[2]}" %
    fi
    try "$risen" "${@:2}"
    target "$*: a rise of 20% passes" "${ended[0]}" '<=' 5 %
    figure "$*: a rise of 20% is unsure" "${ended[2]}" %
}

figure "trials of each" "$trials"
for load in ${BENCH_LOADS:-idle shifting saturated}; do
    start_load "$load"
    judge "$load"
    judge "$load" -r 20
    mapfile -t running < <(jobs -p)
    stop "${running[@]}"
done
