# shellcheck shell=bash
# countd's cost. Counters rise by a random amount under 100, once for each sample.
# - Processor time is the kernel's figure for all threads of a countd at its real interval of 1 s,
#   over 32 samples; these two run beside the rest.
# - At an interval of 1 ms, 3,000 series fill a store of 2M. Resident memory is then compared across
#   10,000 more samples.
# - Stalled clients all connect at once, ask for a snapshot of 100,000 series and never read it, at
#   an interval of 100 ms. They share a process: starting 50 would keep countd off the processors.
. "$(dirname "$0")/lib.sh"
# shellcheck source=countd.bash
. "$top/tests/bench/countd.bash"

# watch_cost NAME ONE-IN: starts a countd on 100,000 series, and notes where it stands.
declare -A daemon_of began
watch_cost() {
    setting "$1" 100000 "$2" 50000
    await has_rounds 2
    # By then it has taken all the series in, and saved their names.
    await has_samples $(($(status samples) + 3))
    daemon_of[$1]=$daemon began[$1]="$(processor_time) $(status samples)"
}

# cost NAME: its share of a core since, in percent.
cost() {
    local time samples
    CTR_DIR=$shared/$1 daemon=${daemon_of[$1]}
    read -r time samples <<<"${began[$1]}"
    await has_samples $((samples + 32))
    calc "($(processor_time) - $time) / ($(status samples) - $samples) / 1e7"
}

compile rising
watch_cost busy 1
watch_cost idle 100

setting all 3000 1 100 -i 1ms --size 2M
await has_rounds 5000
samples=$(status samples) before=$(resident)
for more in {1..10}000; do
    await has_samples $((samples + more))
done
target 'countd: memory, 10,000 samples after it is full' "$(resident) / $before" '<=' 1.1
stop "$writer" "$daemon"

setting stalled 100000 1 10000 -i 100ms
await has_rounds 2
missed=$(status missed)
"$build/tests/programs/pester" "$CTR_DIR/countd.$EUID.sock" 50 \
    $'GET /v1/snapshot HTTP/1.1\r\nHost: localhost\r\n\r\n' >/dev/null &
stalled=$!
sleep 4
kill -0 "$stalled"
target 'countd: samples missed with 50 stalled clients' "$(status missed) - $missed" == 0 ''
stop "$stalled" "$writer" "$daemon"

target 'countd: 100,000 series, all rising, of a core' "$(cost busy)" '<=' 0.5 %
target 'countd: 100,000 series, 1% rising, of a core' "$(cost idle)" '<=' 0.5 %
