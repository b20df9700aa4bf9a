#!/usr/bin/env bats
# A gauge's mean over a range, and one process's least and greatest. tests/unit/store.c holds the
# mean against a model in every tier.
# shellcheck disable=SC2016,SC2154 # jq has variables too; the helpers set $pid and $countd_pid, and bats $stderr

load helpers
load countd
load servers

# Prints the time and the level of each sample at which the gauge was there, but for countd's first
# two, which are off the beat.
list_samples() {
    ask "/v1/history?select=$1" | jq -r '.time as $time | .series[] | "\($time) \(.real // .value)"' |
        sed 1,2d
}

# set_range FILE: sets $range to the options for all but the first of those samples.
set_range() {
    range=(--since "$(sed -n '1s/ .*//p' "$1")" --until "$(sed -n '$s/ .*//p' "$1")")
}

mean_of() {
    awk 'NR > 1 { sum += $2 } END { printf "%.9f\n", sum / (NR - 1) }' "$1"
}

# Leaves ./samples, of a gauge that is at 10 for long, at 1000 briefly, and then at 40.
play_levels() {
    start gauge pool queued set 10 wait set 1000 wait set 40
    writer=$pid
    start_countd -i 20ms
    sampled 40
    resume "$writer"
    sampled 5
    resume "$writer"
    sampled 20
    list_samples pool.queued >samples
    set_range samples
}

@test "a gauge's mean is weighted by time, in a number, a check, an expression and JSON" {
    play_levels
    local mean
    mean=$(ctr-get "${range[@]}" pool.queued:mean)
    within 2 "$mean" "$(mean_of samples)"
    prints "$mean" ctr-get "${range[@]}" -x 'pool.queued:mean * 1'
    ctr-check "${range[@]}" 'pool.queued:mean > 10.5' 'pool.queued:mean < 999'
    run -1 ctr-check "${range[@]}" 'pool.queued:mean > 999'
    ctr-ls "${range[@]}" --sum --json pool.queued | tee saved.json |
        holds --argjson mean "$mean" '.series[0].stats == {min: 10, max: 1000, mean: $mean}'
    prints "$mean" ctr-get -f saved.json pool.queued:mean
    run -2 ctr-check 'pool.queued:mean < 999'
}

@test "a real Prometheus's avg_over_time of the same samples agrees" {
    play_levels
    sed 1d samples | while read -r time level; do
        echo "queued $level $(date -d "$time" +%s.%3N)"
    done | sed '$a# EOF' >metrics
    serve_samples metrics
    within 2 "$(ctr-get "${range[@]}" pool.queued:mean)" "$(promql 'avg_over_time(queued[1h])')"
}

@test "each step of a history has its own mean, and the steps make up the whole" {
    play_levels
    ask "/v1/history?select=pool.queued&step=200ms" | jq -s '.[1:] | map(.series[0].stats)' >steps
    holds 'all(.min <= .mean and .mean <= .max) and any(.min < .mean and .mean < .max)' <steps
    ctr-get --history "${range[@]}" --step 200ms pool.queued:mean | awk '$2 != "-" { print $2 }' >means
    holds --slurpfile means means 'map(.mean) as $all | $means[1:-1] | length > 2 and inside($all)' <steps
    ctr-get --history "${range[@]}" pool.queued:mean | awk '$2 != "-" { print $2 }' | uniq >means
    same "$(xargs <means)" "10 1000 40"
}

@test "a value's mean keeps its decimals, and time when a gauge was absent does not count" {
    start_countd -i 20ms
    sampled 10
    start value room heat set 0.25 gauge pool queued set -3
    sampled 5
    prints $'0.25\n-3' ctr-get -w 1h room.heat:mean pool.queued:mean
    stop "$pid"
    sampled 10
    prints $'-3\n-3' ctr-get -w 1h pool.queued:{mean,max}
    run -1 --separate-stderr ctr-get -w 1h pool.queued
    contains "$stderr" "a gauge is absent once its program has ended"
}

@test "the mean of a sum counts a label as 0 until it came" {
    start label shard a gauge pool queued set 100 wait label shard b gauge pool queued set 900
    start_countd -i 20ms
    sampled 30
    resume "$pid"
    sampled 10
    ask /v1/history?select=pool.queued | jq -r '"\(.time) \([.series[].value] | add)"' | sed 1,2d >samples
    set_range samples
    within 2 "$(ctr-get "${range[@]}" pool.queued:mean)" "$(mean_of samples)"
    prints 900 ctr-get "${range[@]}" 'pool.queued{shard=b}:mean'
}

@test "gauges that took turns have no mean as a sum, and no check on it passes" {
    start_countd -i 20ms
    sampled 3
    local began=@$EPOCHREALTIME
    start label release 1 gauge pool queued set 100
    sampled 5
    stop "$pid"
    start label release 2 gauge pool queued set 100
    sampled 15
    stop "$pid"
    sampled 25
    prints $'100\n100' ctr-get -w 1h 'pool.queued{release='{1,2}'}:mean'
    run -1 ctr-get --since "$began" pool.queued:mean
    refuses 2 "each there for a part of the range" ctr-check --since "$began" 'pool.queued:mean > 0'
    ctr-ls --since "$began" --by none --json pool.queued | holds '.series[0].stats | keys == ["max", "min"]'
}

@test "a process that has ended still has its peak and its mean, whether or not it ran alone" {
    local other mean
    start_countd -i 20ms
    for other in : 'start gauge pool queued set 7000'; do
        $other
        start gauge pool queued set 5 wait set 90 wait set 2 wait set 1
        sampled 3
        resume "$pid"
        sampled 3
        resume "$pid"
        sampled 3
        resume "$pid"
        stop "$pid"
        eventually prints 0 arenas_of "play.$pid"
        sampled 3
        prints $'90\n1' ctr-get -w 1h -p "$pid" pool.queued:{max,min}
        mean=$(ctr-get -w 1h -p "$pid" pool.queued:mean)
        sampled 10
        prints "$mean" ctr-get -w 1h -p "$pid" pool.queued:mean
        [[ ${mean%.*} -gt 2 && ${mean%.*} -lt 90 ]]
    done
    refuses 2 "-p 4194305: no such process" ctr-get -w 1s -p 4194305 pool.queued:max
}

@test "an earlier release's store gives a mean where it has every sample, and says so where not" {
    cp "$SOURCE/tests/fixtures/release-1.1.0/store" store
    start_countd --store store
    ask /v1/status | holds '.interval == 5e6'
    restart_countd KILL --store store -i 1h
    list_samples 'noise.level%7Bn=1%7D' | tail -n 60 >samples
    set_range samples
    within 2 "$(ctr-get "${range[@]}" 'noise.level{n=1}:mean')" "$(mean_of samples)"
    run ! --separate-stderr ctr-get --since 2020-01-01 'noise.level{n=1}:mean'
    contains "$stderr" "noise.level has no mean that far back"
    run -2 ctr-check --since 2020-01-01 'noise.level{n=1}:mean > 0'

    cp "$SOURCE/tests/fixtures/version-1.store" old
    restart_countd TERM --store old -i 1h
    list_samples pool.queued >samples
    set_range samples
    ctr-get "${range[@]}" pool.queued:mean | holds '. > -3 and . < -1'
}
