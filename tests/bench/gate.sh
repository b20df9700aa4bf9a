# shellcheck shell=bash
# ctr-diff --exec -r 20 under a load that comes and goes: how often a command against itself breaks
# run.wall_time<=+2%, and how often a rise of 20% does. The command takes about 5 ms. The load is a
# process for each CPU, and one more, each busy and idle by turns for 20 to 500 ms.
# BENCH_TRIALS sets how many times each is tried; it takes 300 to show a rate below 1 in 100.
. "$(dirname "$0")/lib.sh"

trials=${BENCH_TRIALS:-40}
cc "${include[@]}" -o spin "$top/tests/bench/spin.c"

# The rise is in the command's whole time, which includes its start.
race 31 spin 0 ::: spin 10000000
step=$(calc "(${cpu[1]} - ${cpu[0]}) / 10000000")
usual=$(calc "int((5 - ${cpu[0]}) / $step)")
risen=$(calc "int((6 - ${cpu[0]}) / $step)")

for ((i = 0; i <= $(nproc); i++)); do
    spin load "$i" &
done

# breaks STEPS: whether the limit is broken by a command of that many steps.
breaks() {
    local status=0
    ctr-diff --exec -r 20 --limit 'run.wall_time<=+2%' "spin $usual" "spin $1" \
        </dev/null >/dev/null 2>errors || status=$?
    ((status < 2)) || { cat errors >&2 && exit 2; }
    ((status == 1))
}

alarms=0 caught=0
for ((i = 0; i < trials; i++)); do
    if breaks "$usual"; then alarms=$((alarms + 1)); fi
    if breaks "$risen"; then caught=$((caught + 1)); fi
done
figure "trials of each" "$trials"
target "false alarms" "100 * $alarms / $trials" '<' 1 %
target "rises of 20% caught" "100 * $caught / $trials" '>=' 90 %
