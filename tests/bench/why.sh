# shellcheck shell=bash
# What ctr-why costs, against ctr-ls over the same window, and how that grows. One series in ten
# rises at each sample, and the window is 5 samples long. Then what it costs with a month of
# history, in which every series changed at every sample.
# Times are by the clock, so they take in countd's.
. "$(dirname "$0")/lib.sh"
# shellcheck source=countd.bash
. "$top/tests/bench/countd.bash"

# Adds to the arrays listing and explaining.
with_series() {
    setting "series$1" "$1" 10 10000 -i 200ms --size 256M
    await has_rounds 40
    # shellcheck disable=SC2016 # for the inner shell, to which finding nothing is no failure
    race 3 sh -c 'ctr-ls -w 1s' ::: sh -c 'ctr-why -w 1s 2>/dev/null; [ $? -lt 2 ]'
    listing+=("${wall[0]}") explaining+=("${wall[1]}")
    stop "$writer" "$daemon"
}

# 13 days of the month are in minutes and 4.5 hours in seconds, as 64M holds them.
with_a_month() {
    local end=$((EPOCHSECONDS / 3600 * 3600))
    make -s -C "$build" tests/programs/long-history >/dev/null
    CTR_DIR=$shared/month
    mkdir "$CTR_DIR"
    "$build/tests/programs/long-history" "$CTR_DIR/store" "$end" 404 18720 16200 983
    start_daemon --store "$CTR_DIR/store"
    race 10 sh -c "ctr-why --until @$end 2>/dev/null"
    stop "$daemon"
}

compile rising
listing=() explaining=()
with_series 10000
with_series 100000
target 'ctr-why, 100,000 series' "${explaining[1]}" '<=' 2000 ms
target 'ctr-why, over ctr-ls -w' "${explaining[1]} / ${listing[1]}" '<=' 5
target 'ctr-why, 10 times the series' "${explaining[1]} / ${explaining[0]}" '<=' 11
with_a_month
target 'ctr-why, 1,000 series and a month' "${wall[0]}" '<=' 100 ms
