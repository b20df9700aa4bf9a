#!/usr/bin/env bats
# A date that is years off, for countd or for a program, does no lasting harm.
# shellcheck disable=SC2016,SC2154 # jq has variables too; the helpers set $countd_pid, and bats $stderr

load helpers
load countd

setup() {
    common_setup
    skip_if_sanitized "no library can be preloaded"
    $CC -shared -fPIC -D_GNU_SOURCE -o step.so "$SOURCE/tests/programs/clock-step.c"
}

# days_off DAYS COMMAND...
days_off() {
    ln -sfn -- "$1" days-off
    LD_PRELOAD=$PWD/step.so "${@:2}"
}

now() {
    date -u +%FT%T.%6NZ
}

# live_through DAYS COUNT: countd runs with that error, while a job counts and marks. With $boot set,
# the machine has been rebooted before.
live_through() {
    if [ -n "${boot-}" ]; then
        cat /proc/sys/kernel/random/uuid >boot_id
        rm -f "$CTR_DIR"/*.alive
        days_off "$1" spawn unshare -cm --keep-caps sh -c 'mount --bind boot_id \
            /proc/sys/kernel/random/boot_id && exec countd -i 20ms' 2>>countd.log
        countd_pid=$pid
        eventually ask /v1/status
    else
        days_off "$1" start_countd -i 20ms
    fi
    sampled 2
    since=$(now)
    days_off "$1" play counter job work add "$2" mark "run $2"
    sampled 2
    until=$(now)
    sampled 1
}

is_unharmed_by() {
    local began first_since first_until
    began=$(date +%s)
    live_through 0 1
    first_since=$since first_until=$until
    stop "$countd_pid"
    live_through "$1" 20
    stop "$countd_pid"
    live_through 0 300
    prints 1 ctr-get --since "$first_since" --until "$first_until" job.work
    prints 321 ctr-get --since "$first_since" job.work
    prints 321 ctr-get -w 1h job.work
    run -0 ctr-check --since "$since" 'job.work == 300'
    ask '/v1/history?select=job.work' |
        holds -s --argjson began "$began" 'map(.time | sub("\\..*"; "Z") | fromdate) |
            . == sort and min >= $began and max < $began + 600'
    same "$(ask /v1/totals | jq -r '.marks[] | select(.type == null).text' | xargs -d '\n')" \
        "run 1 run 20 run 300"
    # Any time that countd was away under the wrong date has not been left for the future.
    stop "$countd_pid"
    live_through 2 4000
    days_off 2 ctr-check -w 10ms 'job.work < 5000'
}

@test "a start with the date three years back hides no history" {
    is_unharmed_by -1096
}

@test "a start with the date three years ahead spoils no later answer" {
    is_unharmed_by 1096
}

@test "nor does a boot with the date three years back" {
    unshare -rm true || skip "namespaces are not allowed"
    boot=1 is_unharmed_by -1096
}

@test "nor does a boot with the date three years ahead" {
    unshare -rm true || skip "namespaces are not allowed"
    boot=1 is_unharmed_by 1096
}

@test "nor does a date that is put right while countd runs, with a value set meanwhile" {
    days_off 1096 start_countd -i 20ms
    days_off 1096 start value disk used set 1 counter job work add 1
    sampled 3
    ln -sfn 0 days-off
    sampled 3
    start value disk used set 2 counter job work add 20
    sampled 3
    prints 21 ctr-get --since -1h job.work
    ask '/v1/history?select=job.work' | holds -s 'map(.time) | . == sort'
    prints 2 ctr-get --total disk.used
    prints 2 ctr-get -w 1h disk.used
}

@test "mark: picks the mark that was made last, whatever its maker's clock said" {
    start_countd -i 20ms
    ctr-put add job.work 1
    local days
    for days in 1096 -1096; do
        sampled 2
        days_off "$days" ctr-put mark "deploy wrong"
        sampled 2
        ctr-put add job.work 20
        prints 20 ctr-get --since 'mark:deploy*' job.work
        sampled 2
        days_off "$days" ctr-put mark "deploy wrong"
        ctr-put mark "deploy right"
        sampled 2
        ctr-put add job.work 300
        prints 300 ctr-get --since 'mark:deploy*' job.work
        ask /v1/totals | holds '.marks[-1].text == "deploy right"'
        sampled 2
    done
}
