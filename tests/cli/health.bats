#!/usr/bin/env bats
# A program's health as series, and ctr-rm --forget, which retires a program.
# shellcheck disable=SC2016,SC2154,SC2030,SC2031 # each test has its own $pid and $countd_pid

load helpers
load countd
load reboot

HEALTH=(health.live_processes health.started_processes health.dead_processes)

@test "with no countd, live processes are counted from their arenas, and from a saved snapshot" {
    start program web counter job work value job load set 1
    start program web counter job work
    run play program web counter job work crash
    prints 2 ctr-get -P web health.live_processes
    prints 1 ctr-get -p "$pid" health.live_processes
    prints 2 ctr-get --direct -w 10ms health.live_processes
    ctr-ls -j >all.json
    ctr-ls -j health.live_processes >health.json
    prints 2 ctr-get -f all.json health.live_processes
    prints 2 ctr-get -f health.json health.live_processes
    refuses 1 "it takes a countd" ctr-get health.dead_processes
    run -2 ctr-check -P worker 'health.live_processes > 0'
}

@test "countd counts starts and deaths, in the present, in totals and in ranges" {
    start program web counter job work
    start_countd -i 20ms
    start program web counter job work
    play program web counter job work
    run play program web counter job work crash
    sampled 2
    quietly $'2\n4\n1' ctr-get -P web "${HEALTH[@]}"
    quietly $'2\n4\n1' ctr-get -P web --daemon "${HEALTH[@]}"
    restart_countd KILL -i 20ms
    quietly $'2\n4\n1' ctr-get -P web --total "${HEALTH[@]}"
    prints $'2\n3\n1' ctr-get -P web -w 1h "${HEALTH[@]}"
    prints '1 2 3' eval 'ctr-ls -P web -w 1h -o VALUE "${HEALTH[@]}" | xargs'
}

@test "a watch of a window has what only countd knows of the present, by one connection a round" {
    needs_tracing
    skip_if_sanitized "strace stops the leak checker"
    start_countd -i 20ms
    start program web counter job work
    run play program web counter job work crash
    sampled 2
    strace -f -e trace=connect -o calls ctr-watch -i 10ms -c 1 -w 1h -P web -o value \
        health.dead_processes >values
    same "$(<values)" 1
    same "$(grep -c 'countd.*sock' calls)" 1
}

@test "a service that is down breaks a check, and one that was down shows in its range" {
    start_countd -i 20ms
    start program web counter job work
    sampled 2
    ctr-check -P web 'health.live_processes > 0'
    stop "$pid"
    run -1 ctr-check -P web 'health.live_processes > 0'
    sampled 2
    start program web counter job work
    prints $'1\n0' ctr-get -P web -w 1h health.live_processes health.live_processes:min
    sampled
    same "$(ctr-get -P web --history health.live_processes | cut -f2 | grep -v - | uniq | xargs)" "1 0 1"
}

@test "only their very names select them" {
    start_countd
    start counter job work
    run -1 ctr-get --sum 'health.*'
    [[ $(ctr-ls && ask /v1/totals && ask '/v1/totals?select=*') != *health* ]]
    [[ $(ask /metrics) != *" health_"* ]]
}

@test "a program that names itself late starts under that name too" {
    start_countd -i 20ms
    start counter job work wait program web
    sampled 2
    resume "$pid"
    prints $'1\n1' ctr-get -P web -w 1h health.live_processes health.started_processes
}

@test "--forget ends the alert of a retired program, and is no loss" {
    start_countd -i 20ms --store store
    play program old counter job work add 5 mark hello
    run play program old counter job work add 5 crash
    ctr-put -P old set job.load 1
    start program new counter job work add 1
    sampled 2
    run -1 ctr-check --total 'job.work < 5'
    ctr-rm --forget -n -P old | grep -x old
    prints 11 ctr-get --total job.work
    ctr-rm --forget -P old
    prints 0 arenas_of old
    quietly "" ctr-check --total 'job.work < 5'
    sampled 2
    stored
    restart_countd KILL --store store
    quietly 1 ctr-get --total job.work
    [[ $(ask /v1/totals) != *'"old"'* ]]
    refuses 1 "no such program" ctr-rm --forget -P old
    play program old counter job work add 2
    prints 2 ctr-get --total -P old job.work
}

@test "--forget with selectors forgets only those series, a kept value included" {
    start_countd --store store
    play label disk a counter job work add 1 label disk b counter job work add 2
    ctr-put -P play set job.load 1
    refuses 2 "a live arena of play still has job.load" ctr-rm --forget -P play 'job.*'
    reboot_countd --store store
    prints $'play\tjob.work{disk="a"}\nplay\tjob.load' eval \
        "ctr-rm --forget -v -P play 'job.work{disk=a}' job.load | sort -r"
    quietly 2 ctr-get --total job.work
    run -1 ctr-get job.load
    refuses 1 "no such series" ctr-rm --forget -P play job.load
}

@test "--forget refuses a program that runs, and removes nothing of it" {
    refuses 2 "needs countd" ctr-rm --forget -P web
    start_countd
    ctr-put -P web add job.other
    start program web counter job work add 1
    refuses 2 "web is still running" ctr-rm --forget -P web
    prints $'1\n1' ctr-get job.work job.other
    refuses 2 "needs -P" ctr-rm --forget job.work
    run -22 ask /forget -X POST
    run -22 ask /v1/totals -X POST
}

@test "a user can forget only their own, even of what they may read" {
    let_others_in play ctr-rm
    start_countd
    CTR_MODE=0644 play counter job work add 1
    refuses 1 "no such program of yours" "${alice[@]}" ctr-rm --forget -P play
    "${alice[@]}" play counter job work add 10
    "${alice[@]}" ctr-rm --forget -P '*'
    prints 1 ctr-get --total job.work
}
