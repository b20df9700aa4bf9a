#!/usr/bin/env bats
# What happens while countd is down: jobs that end, ctr-rm, and reboots.
# shellcheck disable=SC2016,SC2154,SC2030,SC2031 # each test has its own $pid and $countd_pid

load helpers
load countd
load reboot

# down_for TIME: stops countd, as if that long ago.
down_for() {
    stop "$countd_pid"
    touch -d "-$1" "$CTR_DIR/countd.$EUID.alive"
}

hidden_files() {
    find "$CTR_DIR" -name '.ctr-removed.*' | wc -l
}

@test "jobs that end or crash while countd is down wait for it, out of sight" {
    start_countd -i 20ms
    down_for '23 hours'
    for _ in {1..10}; do
        play counter job work add 1
        run play counter job work add 100 crash
    done
    same "$(arenas_of play) $(hidden_files)" "9 11"
    start_countd -i 20ms
    quietly 1010 ctr-get --total job.work
    prints 1010 ctr-get -w 1h job.work
    eventually prints 0 hidden_files
    restart_countd KILL
    quietly 1010 ctr-get --total job.work
}

@test "after a day, arenas no longer wait, and that is a loss" {
    start_countd -i 20ms
    stop "$countd_pid"
    for _ in {1..12}; do
        play counter job work add 1
    done
    down_for '25 hours'
    play counter job work add 100
    prints 0 hidden_files
    start_countd -i 20ms
    contains "$(cat countd.log)" "arenas wait only for a day"
    warns 'countd was not running' ctr-get --total job.work
    same "$output" 12
    warns 'countd was not running' ctr-get -w 1h job.work
    eventually quietly 0 ctr-get -w 200ms job.work
}

@test "arenas that wait take a quarter of the file system at most, and any more are a loss" {
    on_own_machine <<'END'
        mount -o remount,size=1M /dev/shm
        start_countd --store store
        stop "$countd_pid"
        touch -d '-2 minutes' /dev/shm/countd.0.alive
        for _ in {1..100}; do play counter job work add 1; done
        waiting=$(ls /dev/shm/.ctr-removed.* | wc -l)
        (($(du -sk /dev/shm | cut -f1) < 256 + 64 && waiting > 4))
        start_countd --store store
        prints "$waiting" ctr-get --total job.work 2>warning
        grep 'countd was not running' warning
END
}

@test "ctr-rm removes arenas from view at once, and countd still counts them" {
    start_countd
    stop "$countd_pid"
    play counter job work add 1
    run play counter job work add 10 crash
    CTR_KEEP=1 play counter job work add 100
    ctr-put add job.work 1000
    down_for '2 days'
    ctr-rm
    ctr-rm -P shell
    ctr-put add job.work 10000
    ctr-rm -P shell
    run -1 ctr-get -a job.work
    start_countd
    prints 11111 ctr-get --total job.work
    eventually prints 0 hidden_files
    same "$(arenas_of play) $(arenas_of shell)" "0 0"
}

@test "what a running countd has counted is not counted again when ctr-rm removes it" {
    start_countd -i 20ms
    CTR_KEEP=1 play counter job work add 1
    ctr-put add job.work 10
    prints 11 ctr-get --total job.work
    ctr-put add job.work 100
    ctr-rm -P '*'
    quietly 111 ctr-get --total job.work
    eventually prints 0 hidden_files
    restart_countd KILL
    quietly 111 ctr-get --total job.work
}

@test "once a countd's heartbeat is removed, ctr-rm frees what was waiting for it" {
    start_countd
    down_for '1 hour'
    play counter job work add 1
    ctr-rm
    run ! prints 0 hidden_files
    rm "$CTR_DIR/countd.$EUID.alive"
    ctr-rm
    prints 0 hidden_files
}

@test "a hidden file that is no arena is deleted, and is no loss" {
    start_countd
    echo junk >"$CTR_DIR/ctr.junk.1.a"
    ctr-rm ctr.junk.1.a
    eventually prints 0 hidden_files
    play counter job work add 1
    quietly 1 ctr-get --total job.work
}

@test "a clean reboot is no loss, and keeps totals and values" {
    start_countd --store store
    ctr-put add job.work 5
    ctr-put set job.load 0.5
    reboot_countd --store store
    quietly $'5\n0.5' ctr-get --total job.work job.load
    ask /v1/totals | holds '.losses == []'
    ctr-put add job.work 2
    reboot_countd --store store
    quietly $'7\n0.5' ctr-get --total job.work job.load
    ctr-put set job.load 3
    quietly 3 ctr-get --total job.load
}

@test "every command gives a value that was kept over a reboot, with no option" {
    start_countd -i 20ms --store store
    ctr-put set job.load 0.5
    reboot_countd -i 20ms --store store
    quietly 0.5 ctr-get job.load
    quietly 0.5 ctr-ls -o VALUE job.load
    quietly 0.5 ctr-get --daemon job.load
    prints 0.5 ctr-ls -w 1h -o VALUE job.load
    contains "$(ctr-watch -i 10ms -c 1 job.load)" 0.5
    quietly "" ctr-check 'job.load < 1' 'age(job.load:set) < 1h'
    ctr-put add job.work
    ctr-put add job.work
    quietly 0.5 ctr-get job.load
    ctr-put set job.load 2
    quietly 2 ctr-ls -o VALUE job.load
    eventually test ! -x "$CTR_DIR/countd.$EUID.alive"
}

@test "a kept value that is set again is listed once, even before the next sample" {
    start_countd -i 1h --store store
    ctr-put set job.load 0.5
    reboot_countd -i 1h --store store
    ctr-put add job.work
    quietly 0.5 ctr-ls -o VALUE job.load
    ctr-put set job.load 2
    quietly 2 ctr-ls -o VALUE job.load
}

@test "a live arena whose file is deleted stays in the present, or else is a loss" {
    start_countd -i 20ms
    start counter job work add 7
    start counter job work add 5 wait add 1
    prints 12 ctr-get --total job.work
    rm "$CTR_DIR/ctr.play.$pid."*
    sampled
    quietly 12 ctr-get job.work
    resume "$pid"
    quietly 13 ctr-get job.work
    restart_countd TERM -i 20ms
    warns 'the arena of a running process has been deleted' ctr-get job.work
    sampled 10
    warns 'the arena of a running process has been deleted' ctr-get -w 50ms job.work
    stop "$pid"
    eventually quietly 7 ctr-get job.work
    warns 'an arena was found gone' ctr-get --total job.work
}

@test "a value that was set under a clock years ahead gives way to the next after a reboot" {
    needs faketime
    skip_if_sanitized "faketime's library cannot be loaded first"
    start_countd --store store
    faketime -f +3y ctr-put set job.load 1
    reboot_countd --store store
    ctr-put set job.load 2
    prints 2 ctr-get --total job.load
}

@test "ctr-rm ends the values that were kept over a reboot, whether countd is up or down" {
    start_countd --store store
    for program in up down other again; do
        ctr-put -P "$program" set "$program.load" 1
    done
    reboot_countd --store store
    ctr-rm -P 'u*'
    run -1 ctr-get up.load
    refuses 1 'no ended arena matches' ctr-rm -P up
    stop "$countd_pid"
    run ctr-rm -P down -P again
    ctr-put -P again set again.load 2
    start_countd --store store
    run -1 ctr-get --total down.load
    quietly $'1\n2' ctr-get --total other.load again.load
    eventually prints 0 hidden_files
}

@test "ctr-rm ends a kept value before countd starts, even if that seems to have been gone for years" {
    on_own_machine <<'END'
        start_countd
        ctr-put -P old set old.load 1
        ctr-put -P other set other.load 2
        stop "$countd_pid"
        reboot
        touch -d '-3 years' /var/lib/countd
        ctr-rm -P old 2>/dev/null || true
        ctr-rm
        start_countd
        prints 2 ctr-get --total '*.load' 2>/dev/null
END
}

@test "a lasting arena whose file is deleted is read for as long as a program writes to it" {
    start_countd -i 20ms
    start value job load set 1 wait set 2
    prints 1 ctr-get --total job.load
    rm "$CTR_DIR"/ctr.*
    sampled 2
    resume "$pid"
    prints 2 ctr-get --total job.load
    stop "$pid"
    sampled 2
    quietly 2 ctr-get --total job.load
}

@test "a lasting arena that is deleted while countd is down is a loss" {
    start_countd
    ctr-put add job.work 5
    stop "$countd_pid"
    rm "$CTR_DIR"/ctr.shell.*
    start_countd
    warns 'an arena was found gone' ctr-get --total job.work
}

@test "a job that ends between a reboot and the start of a default countd waits for it" {
    on_own_machine <<'END'
        start_countd
        stop "$countd_pid"
        reboot
        play counter job work add 5
        start_countd
        prints 5 ctr-get --total job.work 2>warning
        [ ! -s warning ]
END
}

# on_rebooting_machine <SCRIPT: as on_own_machine. "back_after SECONDS [OPTION...]" stops countd, and
# starts it that much later, 10 s after a boot. It leaves the warnings of a total of 5 in a file.
on_rebooting_machine() {
    skip_if_sanitized "no library can be preloaded"
    $CC -shared -fPIC -D_GNU_SOURCE -o clock.so "$SOURCE/tests/programs/year-clock.c"
    # shellcheck disable=SC2317 # the script calls it
    back_after() {
        stop "$countd_pid"
        reboot
        eval "${at_boot-}"
        ln -sfn $((skipped += $1)) /run/wall
        ln -sfn -- $((10 - $(cut -d. -f1 /proc/uptime))) /run/uptime
        LD_PRELOAD=$PWD/clock.so start_countd "${@:2}"
        prints 5 ctr-get --total job.work 2>warning
    }
    on_own_machine < <(declare -f back_after && cat)
}

@test "if countd stopped long before a reboot that is a loss, unless the machine was shutting down" {
    on_rebooting_machine <<'END'
        start_countd
        ctr-put add job.work 5
        touch /run/nologin
        back_after 3600
        [ ! -s warning ]
        rm /run/nologin
        back_after 3600
        grep 'countd was not running' warning
END
}

@test "a countd that starts first at boot, and was stopped just before the shutdown, reports that" {
    on_rebooting_machine <<'END'
        start_countd
        ctr-put add job.work 5
        back_after 30
        [ ! -s warning ]
        at_boot='touch /run/nologin' back_after 30
        grep 'countd was not running' warning
        grep 'stopped before the machine shut down' countd.log
END
}

@test "a whole boot with no countd is a loss, where wtmp shows it" {
    $CC -o record-boot -x c - <<<'#include <utmp.h>
        int main(void) { updwtmp(_PATH_WTMP, &(struct utmp){BOOT_TIME}); }'
    on_rebooting_machine <<'END'
        touch /var/log/wtmp /run/nologin
        ./record-boot
        start_countd
        ctr-put add job.work 5
        at_boot=./record-boot back_after 3600
        [ ! -s warning ]
        at_boot='./record-boot; ./record-boot' back_after 3600
        grep 'countd was not running' warning
END
}

@test "where jobs cannot know to wait for countd, the time from a boot until it starts is a loss" {
    on_rebooting_machine <<'END'
        export CTR_DIR=/run/arenas
        mkdir "$CTR_DIR"
        touch /run/nologin
        start_countd --store store
        ctr-put add job.work 5
        at_boot='rm "$CTR_DIR"/*' back_after 30 --store store
        [ ! -s warning ]
        at_boot='rm "$CTR_DIR"/* /run/nologin' back_after 30 --store store
        grep 'countd was not running' warning
END
}
