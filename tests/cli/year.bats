#!/usr/bin/env bats
# A countd with no options, on a machine of its own: a new user's first day, and then a year.
# shellcheck disable=SC2016,SC2154 # the helpers set $countd_pid

load helpers
load countd
load reboot

@test "a new user types countd, runs the backup job and reboots: history is there, and no alert" {
    on_own_machine <<'END'
        start_countd
        export CTR_PROGRAM=backup
        mkdir notes
        ctr-put time backup.duration -- tar -czf notes.tar.gz notes
        ctr-put add backup.bytes "$(wc -c <notes.tar.gz)"
        ctr-put set backup.last_success "$(date +%s)"
        unset CTR_PROGRAM
        stop "$countd_pid"
        reboot
        start_countd
        same "$(ctr-check 'age(backup.last_success) < 1d' 2>&1; echo $?)" 0
        prints 1 ctr-get -w 1h backup.duration:count
        same "$(ctr-get --total backup.bytes 2>&1)" "$(wc -c <notes.tar.gz)"
END
}

# YEAR_SEEDS and YEAR_STEPS make it longer, as in: YEAR_SEEDS="$(seq 50)" YEAR_STEPS=600
@test "through a year of reboots, kills, wrong clocks, full disks and floods, answers are right or say not" {
    needs_root "act as other users"
    needs python3
    skip_if_sanitized "no library can be preloaded"
    $CC -shared -fPIC -D_GNU_SOURCE -o clock.so "$SOURCE/tests/programs/year-clock.c"
    for seed in ${YEAR_SEEDS:-1 2}; do
        on_own_machine <<END
            mount -o remount,size=16M /dev/shm
            mount -o remount,size=32M /var/lib
            install -D -t /run/bin clock.so $(command -v play countd ctr-{put,get,rm} | xargs)
            mkdir -m 1777 /run/notices
            PATH=/run/bin:\$PATH PLAY_NOTICES=/run/notices \
                python3 "$SOURCE/tests/programs/year.py" $seed ${YEAR_STEPS:-250}
END
    done
}
