# shellcheck shell=bash
# What ctr-why costs, against ctr-ls over the same window, and how that grows. One series in ten
# rises at each sample, and the window is 5 samples long.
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

compile rising
listing=() explaining=()
with_series 10000
with_series 100000
figure 'ctr-why, 100,000 series' "${explaining[1]}" ms
target 'ctr-why, over ctr-ls -w' "${explaining[1]} / ${listing[1]}" '<=' 5
target 'ctr-why, 10 times the series' "${explaining[1]} / ${explaining[0]}" '<=' 13
