#!/usr/bin/env bats
# Where countd keeps its store when it is not told. Each test has a machine of its own, whose
# /var/lib is ./disk, and whose /dev/shm is ./shm.
# shellcheck disable=SC2016,SC2154 # the scripts are expanded on that machine; bats sets $stderr

load helpers

setup() {
    common_setup
    mkdir disk shm
    echo 0123456789abcdef0123456789abcdef >machine-id
    unshare -rmpf --mount-proc mount --bind disk /var/lib || skip "namespaces are not allowed"
    [ -e /etc/machine-id ] || skip "there is no /etc/machine-id to cover"
}

# on_machine SCRIPT: runs it as that machine's root, with no CTR_DIR.
on_machine() {
    env -u CTR_DIR -u XDG_STATE_HOME HOME="$PWD/home" unshare -rmpf --kill-child --mount-proc \
        bash -ec "mount --bind shm /dev/shm; mount --bind disk /var/lib
            mount --bind machine-id /etc/machine-id; $1"
}

# with_countd OPTIONS SCRIPT: starts countd, runs the script, and stops countd. With $user set,
# both are run as that user.
with_countd() {
    declare -f eventually >script
    echo "countd $1 2>>countd.log & eventually ctr-ls --daemon; $2; kill \$!; wait \$!" >>script
    on_machine "${user:+unshare -U --map-user=$user} bash -e script"
}

reboot_machine() {
    find shm -mindepth 1 -delete
}

# The job's arena is gone afterwards, so only the store can know of it.
count_five='play counter job work add 5; eventually eval "! ls /dev/shm/ctr.play.*"'

@test "with no options, root's totals and history outlive a reboot" {
    with_countd '' "$count_five"
    reboot_machine
    prints $'5\n5' with_countd '' 'ctr-get --total job.work; ctr-get -w 1h job.work'
    same "$(stat -c %a disk/countd disk/countd/store | xargs)" "700 600"
    same "$(find shm -name '*store*')" ""
    contains "$(cat countd.log)" "the store is /var/lib/countd/store (size 32M, interval 1s), and"
}

@test "another user's store is under their state directory, named by the machine" {
    user=1000
    with_countd '' "$count_five"
    reboot_machine
    prints 5 with_countd '' 'ctr-get --total job.work'
    mv home/.local/state elsewhere
    prints 5 on_machine 'XDG_STATE_HOME=$PWD/elsewhere unshare -U --map-user=1000 bash -e script'
    same "$(find home elsewhere disk -type f)" "elsewhere/countd/$(cat machine-id).store"
}

@test "a machine with no id goes by its name" {
    : >machine-id
    user=1000 with_countd '' :
    test -s "home/.local/state/countd/$(uname -n).store"
}

@test "a store among the arenas is moved to disk, whatever its version, and under the unit too" {
    local version options
    for version in 1 2; do
        for options in '' '--store /var/lib/countd/store'; do
            rm -rf disk/countd shm/* countd.log
            cp "$SOURCE/tests/fixtures/version-$version.store" shm/countd.0.store
            with_countd "$options" :
            contains "$(cat countd.log)" "/dev/shm/countd.0.store: moving it to /var/lib/countd/store"
            test ! -e shm/countd.0.store
            reboot_machine
            prints 600 with_countd '' 'ctr-get --total http.requests'
        done
    done
}

@test "a store among the arenas is left alone if there is one on disk, or the disk is full" {
    cp "$SOURCE/tests/fixtures/version-2.store" shm/countd.0.store
    with_countd --store=other 'ctr-get --total http.requests 2>/dev/null || :'
    prints 600 on_machine 'mount -t tmpfs -o size=4k none /var/lib; sed -i s/--store=other// script
        bash -e script'
    contains "$(cat countd.log)" "no space left on device"
    cmp "$SOURCE/tests/fixtures/version-2.store" shm/countd.0.store
    mkdir disk/countd
    mv other disk/countd/store
    with_countd '' :
    contains "$(cat countd.log)" "/dev/shm/countd.0.store: left where it is"
    cmp "$SOURCE/tests/fixtures/version-2.store" shm/countd.0.store
}

@test "with nowhere on disk to write, countd runs, says so, and moves the store once there is" {
    user=1000
    touch home
    with_countd '' "$count_five"
    contains "$(cat countd.log)" "cannot be made: not a directory"
    contains "$(cat countd.log)" "the store is /dev/shm/countd.1000.store"
    rm home
    prints 5 with_countd '' 'ctr-get --total job.work'
    test ! -e shm/countd.1000.store
}

@test "with CTR_DIR set the store is there, and the log says whether a reboot will empty it" {
    start_countd
    eventually grep -F "the store is $CTR_DIR/countd.$EUID.store" countd.log
    contains "$(cat countd.log)" "and a reboot will empty it"
    stop "$countd_pid"
    [ "$(stat -fc %T .)" != tmpfs ] || skip "the scratch directory is in memory too"
    start_countd --store store
    eventually grep "the store is store .* and it outlives a reboot" countd.log
}
