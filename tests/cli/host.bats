#!/usr/bin/env bats
# ctr-host, against df, free and /proc. tests/bench/machine.sh has sar and pidstat.
# shellcheck disable=SC2154,SC2016,SC2013 # the helpers set $pid and the like; sh expands later; no name has a space

load helpers
load countd
load relay

setup() {
    common_setup
    needs ctr-host
}

# start_host [COMMAND...]: runs it through the command, and returns after its first reading.
start_host() {
    spawn "$@" ctr-host -i 20ms 2>>host.log
    host=$pid
    eventually ctr-get host.load
    is_set_again host.load
}

# start_host_after SCRIPT: on a machine of its own, with mounts, processes and a network.
start_host_after() {
    needs_root 'mount'
    unshare --mount --net --pid --fork true || skip "namespaces cannot be made here"
    start_host unshare --mount --net --pid --fork --kill-child --mount-proc sh -ec "$1"'; exec "$@"' sh
}

inside() {
    nsenter --target "$(pgrep -P "$host")" --mount --net --pid --wd="$PWD" "$@"
}

# Returns after a whole reading that began after the call.
read_again() {
    is_set_again host.load
    is_set_again host.load
}

@test "it publishes every series that the page lists, for every user" {
    local name
    start_host
    for name in $(grep -oP '^\.It \K(host|process)\.\w+' "$SOURCE/man/ctr-host.1"); do
        [[ $name == host.stall_ns && ! -r /proc/pressure/cpu ]] || [[ $name == host.disk* ]] ||
            ctr-ls -P host "$name" >/dev/null
    done
    prints 644 stat -c %a "$CTR_DIR"/ctr.host.*
    prints "$(free -b | awk '/^Mem:/ { print $2 }')" ctr-get host.memory_total_bytes
    refuses 2 'another process publishes host' ctr-host
}

@test "a file system agrees with df, is shown once, and is absent once it is unmounted" {
    local at="{mount=\"$PWD/a disk\"}"
    start_countd -i 20ms
    mkdir 'a disk' 'a disk again'
    start_host_after 'mount -t tmpfs -o size=8M,nr_inodes=100 none "a disk"; mount --bind "a disk" "a disk again"'
    inside sh -c 'head -c 3000000 /dev/zero >"$1/a disk/file"' sh "$PWD"
    eventually prints "$(inside df -B1 --output=avail,size,iavail "$PWD/a disk" | sed 1d | xargs -n 1)" \
        ctr-get host.filesystem_{free_bytes,size_bytes,free_inodes}"$at"
    absent 'host.filesystem_free_bytes{mount~"*again"}'
    absent 'host.filesystem_free_bytes{mount~"/sys*"}'
    sampled
    inside umount -l "$PWD/a disk" "$PWD/a disk again"
    read_again
    sampled
    absent --direct "host.filesystem_free_bytes$at"
    absent --daemon "host.filesystem_free_bytes$at"
    absent --total "host.filesystem_free_bytes$at"
    run -2 ctr-check "host.filesystem_free_bytes$at < 1GiB"
}

@test "a mount that hangs is absent, and holds up neither the readings nor the exit" {
    [ -w /dev/fuse ] || skip "there is no FUSE here"
    # The leak checker would wait for the thread that hangs.
    export ASAN_OPTIONS=detect_leaks=0
    mkdir hung
    start_host_after 'exec 5<>/dev/fuse; mount -i -t fuse -o fd=5,rootmode=40000,user_id=0,group_id=0 none hung'
    read_again
    read_again
    eventually ctr-get 'host.filesystem_size_bytes{mount="/"}'
    absent 'host.filesystem_size_bytes{mount~"*hung"}'
    eventually prints 2 eval 'ls "/proc/$(pgrep -P "$host")/task" | wc -l'
    kill "$(pgrep -P "$host")"
    wait "$host"
}

@test "what cannot be read is absent, and not 0" {
    start_host_after 'mount --bind /dev/null /proc/vmstat; mount --bind /dev/null /proc/diskstats
        [ ! -d /proc/pressure ] || mount -t tmpfs none /proc/pressure'
    absent host.oom_kills
    absent host.stall_ns
    absent host.disk_read_bytes
}

@test "the network's counters are the kernel's, and a restart misses none of them" {
    needs ip
    start_host_after 'ip link set lo up'
    inside bash -c 'head -c 1000 /dev/zero >/dev/udp/127.0.0.1/9'
    local sent network
    sent=$(inside awk '$1 == "lo:" { print $10 }' /proc/net/dev)
    ((sent > 1000))
    eventually prints "$sent"$'\n'"$sent"$'\n0' \
        ctr-get host.net_{sent,received}_bytes'{interface="lo"}' host.tcp_retransmits
    exec {network}<"/proc/$(pgrep -P "$host")/ns/net"
    kill "$(pgrep -P "$host")"
    wait "$host"
    nsenter --net="/dev/fd/$network" bash -c 'head -c 1000 /dev/zero >/dev/udp/127.0.0.1/9'
    start_host nsenter --net="/dev/fd/$network"
    prints "$sent" ctr-get 'host.net_sent_bytes{interface="lo"}'
}

@test "a command's processes are added up, and their coming and going moves no total" {
    local name=w$$ one two at
    at="{command=\"$name\"}"
    cp "$(command -v dash || command -v bash)" "$name"
    mkfifo go never
    spawn "./$name" -c 'i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done; : >burnt; read -r _ <never'
    one=$pid
    eventually test -e burnt
    start_host
    read_again
    (($(ctr-get "process.cpu_ns$at") < 5000000))

    rm burnt
    spawn "./$name" -c 'i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done; : >burnt; read -r _ <never'
    two=$pid
    eventually test -e burnt
    eventually prints $'2\n2\n'"$(awk -v page="$(getconf PAGESIZE)" '{ n += $24 } END { print n * page }' \
        "/proc/$one/stat" "/proc/$two/stat")" \
        ctr-get process.{count,threads,resident_bytes}"$at"
    read_again
    local cpu kernels
    cpu=$(ctr-get "process.cpu_ns$at") kernels=$(cut -d' ' -f1 "/proc/$two/schedstat")
    ((cpu >= kernels && cpu < kernels + 5000000))
    stop "$two"
    eventually prints 1 ctr-get "process.count$at"
    stop "$one"
    read_again
    absent "process.count$at"
    absent "process.resident_bytes$at"
    (($(ctr-get "process.cpu_ns$at") >= cpu && $(ctr-get "process.cpu_ns$at") < cpu + 20000000))
    [ ! -d /proc/2 ] || [ "$(</proc/2/comm)" != kthreadd ] || ctr-get 'process.count{command="[kernel]"}'
    absent 'process.count{command~"kworker*"}'
}

@test "the commands are bounded, and those that have passed do not pile up" {
    start_countd -i 20ms
    start_host_after :
    crowd() {
        inside bash -c 'for i in {1..300}; do (echo -n "$1-$i" >/proc/self/comm; read -r <never) & done
            read -r <done; kill $(jobs -p); wait' bash "$1" 3>&-
    }
    mkfifo never 'done'
    local round
    for round in a b c d; do
        spawn crowd $round
        eventually eval '(($(ctr-get process.count) >= 302))'
        eventually prints 257 eval 'ctr-ls --direct process.count | wc -l'
        ctr-get 'process.count{command="_other"}'
        echo >'done'
        wait "$pid"
        eventually prints 1 ctr-get process.count
    done
    (($(ctr-ls --direct process.cpu_ns | wc -l) < 700))
    (($(pick '/v1/totals?select=process.cpu_ns' '.series | length') > 1000))
}

@test "what only root can see stays private" {
    mkdir -p secret/disk
    chmod 700 secret
    start_host_after 'mount -o remount,hidepid=2 /proc; mount -t tmpfs none secret/disk'
    eventually ctr-get process.count 'host.filesystem_size_bytes{mount~"*secret*"}'
    ctr-ls -f "$(find "$CTR_DIR" -name 'ctr.host.*' -perm -o+r)" >public
    grep host.cpu_ns public
    run -1 grep -E 'process\.|secret' public
    prints '' find "$CTR_DIR" -name '.ctr-relay.*' -perm /077
}

@test "its levels are absent once it has stopped" {
    start_countd -i 20ms
    start_host
    sampled
    stop "$host" KILL
    sampled
    absent --total host.load
    run -2 ctr-check 'host.memory_available_bytes > 0'
}
