#!/usr/bin/env bats
# ctr-run -e and --stop-after: on software events, and on hardware ones by tests/programs/fake-pmu.c.
# shellcheck disable=SC2016,SC2154

load helpers

setup() {
    common_setup
    [[ $(ctr-run -e page-faults -- true 2>&1) != *'page-faults: not '* ]] ||
        skip 'perf_event_open is not allowed here'
}

saved() {
    ctr-get -f out.json "$@"
}

# near ACTUAL EXPECTED MARGIN
near() {
    (($1 >= $2 - $3 && $1 <= $2 + $3)) || same "$1" "$2 +- $3"
}

# Has libpfm4 encode events for a processor model.
pretend() {
    grep -q 'define HAVE_LIBPFM' "$CTR_BUILD/config.h" || skip 'built without libpfm4'
    [ "$(uname -m)" = x86_64 ] || skip 'libpfm4 has the x86 events only on x86'
    export LIBPFM_FORCE_PMU=$1 FAKE_LOG=opened
}

@test "counts agree with perf stat's, for a tree of processes" {
    perf stat -e page-faults true 2>/dev/null || skip 'perf is not installed, or does not work'
    job=(sh -c 'workload faults 10000; workload faults 10000; :')
    perf stat -x ' ' -o theirs -e page-faults,minor-faults -- "${job[@]}"
    ctr-run -e page-faults,minor-faults --save out.json -- "${job[@]}"
    near "$(saved perf.page_faults)" "$(awk '/page-faults/ { print $1 }' theirs)" 100
    near "$(saved perf.minor_faults)" "$(awk '/minor-faults/ { print $1 }' theirs)" 100
}

@test "time in the kernel and context switches agree with a perf stat around the same run" {
    perf stat -e task-clock true 2>/dev/null || skip 'perf is not installed, or does not work'
    skip_if_sanitized "ctr-run's own time, which perf counts too, is not small"
    perf stat -x ' ' -o theirs -e task-clock,cs -- ctr-run -e task-clock,cs --save out.json -- \
        sh -c 'dd if=/dev/zero of=/dev/null bs=1M count=10000 status=none; sleep 0.01'
    theirs=$(awk '/task-clock/ { printf "%d", $1 }' theirs)
    near $(($(saved perf.task_clock) / 1000000)) "$theirs" $((theirs / 4))
    (($(saved perf.context_switches) > 0))
    [ "$EUID" != 0 ] || (($(saved perf.context_switches) <= $(awk '$2 == "cs" || $3 == "cs" {
        print $1 }' theirs)))
}

@test "one event by two names is one series, and :u is a label" {
    ctr-run -e 'faults:u, Page_Faults:u' -e page-faults:u --save out.json -- workload faults 50000
    near "$(saved 'perf.page_faults{mode="user"}')" 60000 10000
}

@test "an unknown event or a bad limit is refused before the command runs" {
    refuses 125 "unknown event 'cycels'" ctr-run -e faults,cycels -- touch ran
    refuses 125 "unknown event 'r12g'" ctr-run -e r12g -- touch ran
    refuses 125 'an event has no name' ctr-run -e faults, -- touch ran
    refuses 125 'over 64 events' ctr-run -e "$(seq -s, -f r%g 65)" -- touch ran
    refuses 125 'expected EVENT=N' ctr-run --stop-after faults -- touch ran
    refuses 125 "--stop-after 'faults=0'" ctr-run --stop-after faults=0 -- touch ran
    refuses 125 'only one event' ctr-run --stop-after faults=9 --stop-after cs=9 -- touch ran
    [ ! -e ran ]
}

@test "running out of descriptors for the events is an error that leaves nothing behind" {
    skip_if_sanitized "the leak checker needs descriptors too"
    refuses 125 'Too many open files' timeout -s KILL 30 \
        bash -c 'ulimit -n 32; exec ctr-run-fake -e "$(seq -s, -f r%g 64)" -- touch ran'
    [ ! -e ran ]
    prints '' ls -A "$CTR_DIR"
}

@test "an unsupported event is said to be so, and has no series" {
    ! compgen -G '/sys/bus/event_source/devices/[ac][rp][mu]*' || skip 'this machine has a PMU'
    run -0 ctr-run -e cycles,r5101c4,conditional-branches,faults --save out.json -- true
    contains "$output" 'cycles: not supported'
    contains "$output" 'r5101c4: not supported'
    contains "$output" 'conditional-branches: not supported'
    prints perf.page_faults jq -r '.series[].name | select(startswith("perf"))' out.json
    refuses 125 '--stop-after cycles: not supported' ctr-run --stop-after cycles=9 -- true
}

@test "a user who may not count in the kernel gets user mode, and no false zero" {
    [ "$(</proc/sys/kernel/perf_event_paranoid)" = 2 ] || skip 'perf_event_paranoid is not 2'
    as_user=()
    [ "$EUID" != 0 ] || as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    chmod 1777 "$CTR_DIR"
    "${as_user[@]}" /proc/self/fd/4 -e faults,cs,migrations,faults:k,task-clock --save - \
        -- sleep 0.01 4<"$CTR_BUILD/ctr-run" >out.json 2>errors
    contains "$(<errors)" 'cpu-migrations: not permitted'
    contains "$(<errors)" 'page-faults: not permitted'
    prints 'perf.context_switches perf.page_faults{mode="user"} perf.task_clock' \
        paste -sd ' ' < <(ctr-ls -f out.json -o name 'perf.*')
    (($(saved perf.context_switches) > 0))
}

@test "with perf_event_open refused, the events that getrusage has come from it" {
    run -0 no-perf ctr-run -e faults,minor-faults,major-faults,cs,task-clock,migrations,faults:u \
        --save out.json -- sh -c 'workload faults 20000; sleep 0.01'
    same "$(cut -d: -f2,3 <<<"$output" | xargs)" \
        'cpu-migrations: not permitted page-faults: not permitted'
    near "$(saved perf.page_faults)" 25000 5000
    same "$(saved perf.page_faults)" $(($(saved perf.minor_faults) + $(saved perf.major_faults)))
    same "$(saved perf.task_clock)" "$(saved run.cpu_time)"
    (($(saved perf.context_switches) > 0))
    prints 'Events, from getrusage' ctr-ls -f out.json -o help perf.page_faults
    refuses 125 'not permitted' no-perf ctr-run --stop-after faults=9 -- true
}

@test "context switches are counted even if asked for in user mode, where there are none" {
    ctr-run -e context-switches:u --save out.json -- sleep 0.01
    (($(saved perf.context_switches) > 0))
    prints perf.context_switches ctr-ls -f out.json -o name 'perf.*'
}

@test "--stop-after stops one process at exactly that count" {
    refuses 124 'stopped: page-faults reached 20000' \
        ctr-run --stop-after page-faults:u=20000 --save out.json -- workload faults 100000
    prints 20000 saved perf.page_faults
}

@test "--stop-after stops a tree in which no one process reaches the count" {
    run -124 --separate-stderr timeout -s KILL 60 \
        ctr-run --stop-after page-faults=20000 --save out.json -- workload tree 8 3000
    (($(saved perf.page_faults) >= 20000 && ${#lines[@]} > 1))
    for each in "${lines[@]}"; do
        [ ! -e "/proc/$each" ]
    done
}

@test "--stop-after spares a child that ctr-run was born with" {
    run -124 sh -c 'sleep 60 >/dev/null 2>&1 3>&- & echo $! >pid
        exec ctr-run --stop-after page-faults=20000 -- workload faults 100000'
    kill -0 "$(<pid)"
    started+=("$(<pid)")
    grep -q '^State:.[^Z]' "/proc/$(<pid)/status"
}

@test "--stop-after takes a duration for a clock, and keeps what was counted" {
    run -124 ctr-run --stop-after task-clock=200ms --save out.json -- \
        sh -c 'play counter A B add 4; while :; do :; done'
    (($(saved perf.task_clock) >= 200000000))
    prints 4 saved a.b
}

@test "a command that stays under the count keeps its own status" {
    run -7 ctr-run --stop-after page-faults=1000000 -- sh -c 'exit 7'
}

@test "a multiplexed count is scaled and marked as an estimate" {
    FAKE_SHARE=25 run -0 ctr-run-fake -e cycles,faults --save out.json -- workload faults 5000
    contains "$output" 'cycles: an estimate'
    near "$(saved perf.cycles)" "$(saved perf.page_faults)" 5
    prints 'Estimate, from 25% of the time' ctr-ls -f out.json -o help perf.cycles
}

@test "an event that never got a counter has no series, and cannot be a limit" {
    FAKE_SHARE=0 run -0 ctr-run-fake -e cycles --save out.json -- true
    contains "$output" 'cycles: not counted'
    run -1 saved perf.cycles
    FAKE_SHARE=0 refuses 125 'no counter free' ctr-run-fake --stop-after cycles=9 -- sleep 60
}

@test "an event that never got a counter is a loss of its own series, and of no other" {
    FAKE_SHARE=0 run -0 ctr-run-fake -e stalled-cycles-frontend --save out.json -- true
    contains "$output" 'the processor had no counter free'
    refuses 2 'not counted' ctr-diff --limit 'perf.*<=+5%' out.json out.json
    ctr-diff --limit 'run.*<=+5%' out.json out.json
}

@test "raw codes and libpfm4's names reach the kernel" {
    pretend skl
    ctr-run-fake -e r5101c4,INST_RETIRED:ANY_P --save out.json -- true
    prints 'config=5101c4 config=c0' xargs < <(tail -2 opened | cut -d' ' -f2)
    prints $'perf.inst_retired_any_p\nperf.r5101c4' \
        jq -r '.series[].name | select(startswith("perf"))' out.json
}

@test "conditional-branches is one plain counter without transactional memory" {
    for each in snb=1c4 skl=1c4 icl=11c4 amd64_fam19h_zen3=d1; do
        pretend "${each%=*}"
        ctr-run-fake -e conditional-branches --save out.json -- true
        prints "leader config=${each#*=} period=0" sort -u opened
        rm opened
    done
}

@test "with transactional memory the plain counter interrupts, and the command goes on if early" {
    pretend skl
    FAKE_COMMITTED=50 run -124 ctr-run-fake --stop-after conditional-branches=10000 -e faults:u \
        --save out.json -- workload faults 100000
    prints $'leader config=1c4 period=10000\nmember config=2000001c4 period=0' tail -2 opened
    prints 10000 saved perf.conditional_branches
    prints 20000 saved perf.page_faults
}

@test "the plain value is used when the second counter reads higher, or nothing" {
    pretend skl
    for each in 130 0; do
        FAKE_COMMITTED=$each run -124 ctr-run-fake --stop-after conditional-branches=10000 \
            --save out.json -- workload faults 100000
        prints 10000 saved perf.conditional_branches
    done
}

@test "if the kernel refuses IN_TXCP, the plain counter serves alone" {
    pretend skl
    FAKE_COMMITTED=50 FAKE_NO_TXCP=1 run -124 ctr-run-fake --stop-after conditional-branches=10000 \
        -e faults:u --save out.json -- workload faults 100000
    contains "$output" 'the kernel refuses IN_TXCP'
    prints $'10000\n10000' saved perf.conditional_branches perf.page_faults
}

@test "a hybrid processor has a counter for each kind of core, and they are added up" {
    FAKE_HYBRID=70 FAKE_LOG=opened run -0 ctr-run-fake --save out.json \
        -e instructions:u,r3c:u,conditional-branches,faults:u -- workload faults 5000
    same "$output" ''
    prints '400000001 a00000001 3c 3c 100000011c4 7ec4' \
        xargs < <(tail -6 opened | sed 's/.*config=//; s/ .*//')
    for name in instructions r3c conditional_branches; do
        prints "$(saved perf.page_faults)" saved perf.$name
    done
}

@test "--stop-after counts the work on every kind of core, or refuses" {
    FAKE_HYBRID=100 run -124 ctr-run-fake --stop-after instructions:u=10000 --save out.json -- \
        workload faults 100000
    prints 10000 saved perf.instructions
    pretend skl
    FAKE_HYBRID=50 refuses 125 'kinds of core' ctr-run-fake --stop-after INST_RETIRED:ANY_P=9 -- true
}
