# Reboots, for the tests of countd. Load it after helpers and countd.
# shellcheck disable=SC2154 # the helpers set $countd_pid

# reboot_countd OPTION...: stops countd, empties $CTR_DIR as a reboot does, and starts it again.
reboot_countd() {
    stop "$countd_pid"
    find "$CTR_DIR" -mindepth 1 -delete
    start_countd "$@"
}

# on_own_machine <SCRIPT: runs it as root of a machine with no $CTR_DIR, whose /dev/shm, /run,
# /var/lib and /var/log are empty. It can call the helpers, and reboot. Its processes end with it.
on_own_machine() {
    local unshare=(unshare -mpf --mount-proc --kill-child)
    [ "$EUID" -eq 0 ] || unshare+=(-r)
    "${unshare[@]}" true 2>/dev/null || skip "namespaces are not allowed"
    {
        declare -f spawn stop eventually start resume waited start_countd socket same contains prints \
            boot_own_machine reboot
        echo boot_own_machine
        cat
    } >script
    ASAN_OPTIONS=detect_leaks=0 "${unshare[@]}" bash -eo pipefail script 3>&-
}

boot_own_machine() {
    trap 'echo "failed on its own machine: $BASH_COMMAND" >&2' ERR
    mount -t tmpfs none /dev/shm
    mount -t tmpfs none /run
    mount -t tmpfs none /var/lib
    mount -t tmpfs none /var/log
    cat /proc/sys/kernel/random/uuid >/run/boot_id
    mount --bind /run/boot_id /proc/sys/kernel/random/boot_id
    # The helpers need the variable, and the programs must not see it.
    export -n CTR_DIR=/dev/shm
}

# The uptime goes on, so to countd the boot lies as far back as the real one.
reboot() {
    find /dev/shm -mindepth 1 -delete
    cat /proc/sys/kernel/random/uuid >/run/boot_id
}
