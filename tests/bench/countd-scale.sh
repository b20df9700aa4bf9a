# shellcheck shell=bash
# How countd grows. Each figure is that at ten times the size, over that at the size.
# - Series (10,000, a tenth rising), arenas (100, of 100 idle series) and stripes (25, on 10,000
#   series): processor time for a sample, over 32 samples, and resident memory.
# - History (a full store of 512K, with 3,000 series rising): the time for ctr-get --history of one
#   series and for a window as long as history, and resident memory.
. "$(dirname "$0")/lib.sh"
# shellcheck source=countd.bash
. "$top/tests/bench/countd.bash"

# Adds to the arrays times and sizes.
measure_sampling() {
    local time samples
    await has_samples $(($(status samples) + 2))
    samples=$(status samples) time=$(processor_time)
    sleep 1.6
    times+=("$(calc "($(processor_time) - $time) / ($(status samples) - $samples)")")
    sizes+=("$(resident)")
}

with_series() {
    setting "series$1-$2" "$1" 10 10000 -i 50ms
    await has_rounds 2
    measure_sampling
    stop "$writer" "$daemon"
}

has_arenas() {
    (($(status arenas) > $1))
}

with_arenas() {
    local writers=() i
    setting "arenas$1" 100 1 3600000000 -i 50ms
    for ((i = 1; i < $1; i++)); do
        rising 100 1 "$daemon" 3600000000 &
        writers+=($!)
    done
    await has_arenas "$1"
    measure_sampling
    stop "$writer" "${writers[@]}" "$daemon"
}

is_full() {
    (($(status used) > $1 * 9 / 10))
}

with_history() {
    setting "history$1" 3000 1 100 -i 1ms --size "$1"
    await is_full "$1"
    stop "$daemon"
    kill -STOP "$writer"
    start_daemon --size "$1"
    sizes+=("$(resident)")
    race 20 ctr-get --history rising.c1500 ::: \
        ctr-get -w "$(($(status history) / 1000000))ms" rising.c1500
    times+=("${wall[0]}") windows+=("${wall[1]}")
    stop "$writer" "$daemon"
}

report() {
    target "countd, 10 times the $1: time" "${times[1]} / ${times[0]}" '<=' 13
    target "countd, 10 times the $1: memory" "${sizes[1]} / ${sizes[0]}" '<=' 13
    times=() sizes=()
}

compile rising
times=() sizes=() windows=()

with_series 10000 usual
with_series 100000 usual
report series

with_arenas 100
with_arenas 1000
report arenas

CTR_STRIPES=25 with_series 10000 few
CTR_STRIPES=256 with_series 10000 many
report stripes

with_history $((512 << 10))
with_history $((5120 << 10))
report history
target 'countd, 10 times the history: a window' "${windows[1]} / ${windows[0]}" '<=' 13
