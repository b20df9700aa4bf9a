# shellcheck shell=bash
# countd's cost. Counters rise by a random amount under 100, once for each sample.
# - Processor time is the kernel's figure for a countd at its real interval of 1 s, over at least
#   32 samples so that a summary frame is among them; these two run beside the rest.
# - Bytes are the ring's growth over 1,024 rounds of 3,000 series, at an interval of 1 ms, with
#   times, summaries and countd's own series included. That 16M ring then wraps, resident memory
#   is compared across 10,000 more samples, and a window as long as the ring is raced against a
#   direct ctr-get of the same series.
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

bytes_a_sample() {
    local used rounds
    await has_rounds 2
    rounds=$(ctr-get rising.rounds) used=$(status used)
    await has_rounds $((rounds + 1024))
    kill -STOP "$writer"
    calc "($(status used) - $used) / ($(ctr-get rising.rounds) - $rounds) / 3000"
    kill -CONT "$writer"
}

is_full() {
    (($(status used) > (16 << 20) - 16384))
}

compile rising
watch_cost busy 1
watch_cost idle 100

setting tenth 3000 10 100 -i 1ms
target 'countd: a sample, when a tenth of series rise' "$(bytes_a_sample)" '<=' 0.3 B
stop "$writer" "$daemon"

setting all 3000 1 100 -i 1ms
target 'countd: a sample, when all series rise' "$(bytes_a_sample)" '<=' 1.3 B
await is_full
samples=$(status samples) before=$(resident)
await has_samples $((samples + 10000))
target 'countd: memory, 10,000 samples after the ring wraps' "$(resident) / $before" '<=' 1.01
kill -STOP "$writer"
stop "$daemon"
start_daemon
race 300 ctr-get --direct rising.c1500 ::: ctr-get -w "$(($(status history) / 1000000))ms" rising.c1500
figure 'countd: a window over a full ring' "${wall[1]}" ms
target '  against a direct ctr-get' "${wall[1]} / ${wall[0]}" '<=' 2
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

target 'countd: 100,000 series, all rising, of a core' "$(cost busy)" '<=' 1 %
target 'countd: 100,000 series, 1% rising, of a core' "$(cost idle)" '<=' 0.5 %
