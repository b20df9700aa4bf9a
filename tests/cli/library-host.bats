# The library in a hostile program, or a hostile place: it counts on, and does no harm.
# shellcheck disable=SC2016,SC2154 # inner shells expand their own words; the helpers set $pid

load helpers

# hold [VARIABLE=VALUE...] hostile STEP...: sets $pid once the host has come to its "wait".
hold() {
    spawn env "$@" >host.out
    eventually test -s ready
}

arenas() {
    ctr-ls --arenas -o "$1"
}

# on_tmpfs OPTIONS SCRIPT: runs it with such a tmpfs as $CTR_DIR, seen by nobody else.
on_tmpfs() {
    unshare -rm true || skip "there are no user namespaces"
    run -0 --separate-stderr unshare -rm sh -ec 'mount -t tmpfs -o "$0" none "$CTR_DIR"; '"$2" "$1"
}

needs_tracing_of_library() {
    needs_tracing
    skip_if_sanitized "the leak checker cannot be traced"
}

@test "no count is lost by 16 threads under signals and migration, and a racy add is caught" {
    local path=atomic
    if [[ $(uname -m) == @(x86_64|aarch64) ]] && grep -qa __rseq_size "$(ldd "$BASH" | grep -o '/.*/ld-[^ ]*')"; then
        path=rseq
    fi
    run -0 env CTR_THREAD_STRIPES=0 exact "$path"
    [ "$(nproc)" -eq 1 ] || contains "$output" "racy control: caught"
}

@test "nor when threads have cells of their own, or only some of them do" {
    [ "$(uname -m)" = x86_64 ] || skip "only on x86-64 do threads have cells"
    exact thread
    CTR_THREAD_STRIPES=3 exact thread
    GLIBC_TUNABLES=glibc.pthread.rseq=0 CTR_THREAD_STRIPES=3 exact thread
}

@test "no count is lost without rseq" {
    GLIBC_TUNABLES=glibc.pthread.rseq=0 CTR_THREAD_STRIPES=0 exact atomic
}

@test "no count is lost on CPUs that have no stripe, and readers see every one" {
    run -0 env CTR_STRIPES=1 CTR_KEEP=1 exact
    count=$(ctr-get -a exact.histogram)
    contains "$output" "histogram: $count, lost 0"
    prints $((3 * count)) ctr-get -a exact.histogram:sum
    prints 0 ctr-get -a exact.timer:open
    prints 1 arenas STRIPES
}

@test "an update makes no system call, with rseq or without" {
    needs_tracing_of_library
    for rseq in 0 1; do
        GLIBC_TUNABLES=glibc.pthread.rseq=$rseq prints 100001 strace -o calls hostile update
        [ "$(wc -l <calls)" -lt 200 ]
    done
}

@test "under valgrind it counts, grows and detaches, with no error" {
    needs valgrind
    skip_if_sanitized "valgrind cannot run"
    valgrind -q play || skip "valgrind cannot read this compiler's output"
    CTR_KEEP=1 prints 100000 valgrind -q --error-exitcode=9 hostile grow detach update grow
    prints 10000 ctr-get -a host.many
}

@test "a signal handler may define and update the series that it interrupted" {
    run -0 env CTR_KEEP=1 hostile interrupt
    same "${lines[1]}" $((lines[0] + 1))
    prints "${lines[0]}" ctr-get -a host.many
}

@test "another user of rseq in the thread is not disturbed" {
    prints 1000001 hostile rseq
}

@test "counts made before main and after exit arrive, and an unused series shows 0" {
    CTR_KEEP=1 hostile
    prints $'111\n0' ctr-get -a host.edges host.never
}

@test "with a missing directory, a file for one or none, it counts in silence" {
    touch file
    for directory in missing file ""; do
        run -0 env CTR_DIR="$directory" hostile grow update detach update
        same "$output" 100000
    done
    same "$(ls -A)" file
}

@test "on a read-only file system, or one full from the start, it counts in silence" {
    on_tmpfs ro 'hostile grow update 2>&1'
    same "$output" 100001
    on_tmpfs size=64k 'head -c 64k /dev/zero >"$CTR_DIR/filler"; hostile grow update 2>&1; ls -A "$CTR_DIR"'
    same "$output" $'100001\nfiller'
}

@test "when the file system fills up, readers see what was published and what was not" {
    on_tmpfs size=128k 'CTR_STRIPES=2 CTR_KEEP=1 hostile grow update 2>&1
        ctr-get -a host.turns host.many; ctr-ls --arenas -o UNPUBLISHED'
    same "${lines[*]:0:2}" "100001 100001"
    [ "${lines[2]}" -gt 500 ]
    [ $((lines[2] + lines[3])) -ge 5000 ]
    same "$(awk '/^ctr-ls.*series not published/ { n += $3 } END { print n }' <<<"$stderr")" "${lines[3]}"
}

@test "a full file system raises no signal on a kernel that cannot populate a mapping" {
    needs_tracing_of_library
    on_tmpfs size=128k 'CTR_STRIPES=2 CTR_KEEP=1 strace -o calls --seccomp-bpf -fe trace=madvise \
        -e inject=madvise:error=EINVAL hostile grow; ctr-get -a host.many'
    grep -q INJECTED calls
    ((lines[1] > 500 && lines[1] < 5000))
}

@test "a full file system raises no signal under qemu-user, which ignores madvise" {
    needs "qemu-$(uname -m)"
    skip_if_sanitized "QEMU cannot map their shadow memory"
    on_tmpfs size=128k 'CTR_STRIPES=2 CTR_KEEP=1 "qemu-$(uname -m)" "$(command -v hostile)" grow
        ctr-get -a host.many'
    ((lines[1] > 500 && lines[1] < 5000))
}

@test "with no open-file-description locks, as under gVisor, an arena is live and then dead" {
    needs_tracing_of_library
    local old_kernel=(strace -o /dev/null -fe trace=fcntl -e inject=fcntl:error=EINVAL)
    start_indirectly "${old_kernel[@]}" play counter a b add 3 process-gauge a held add 4 wait
    prints $'3\n4' "${old_kernel[@]}" ctr-get a.b a.held
    prints live "${old_kernel[@]}" ctr-ls --arenas -o STATE
    kill -KILL "$player"
    eventually prints dead "${old_kernel[@]}" ctr-ls --arenas -a -o STATE
}

@test "after ctr_settle it makes no system call, and without it a filter kills" {
    skip_if_sanitized "their run-time makes system calls"
    ulimit -c 0
    run sandboxed unsettled
    [ "$status" -ne 77 ] || skip "there is no seccomp here"
    same "$(kill -l "$status")" SYS
    rm "$CTR_DIR"/ctr.*
    CTR_PREEMPT=1 CTR_STRIPES=2 sandboxed
    prints '10 0.5 2 9000' eval 'ctr-get -a box.{sizes:sum,load,time,many} 2>/dev/null | xargs'
    (($(ctr-get -a 'box.many{n="_other"}') > 0))
    prints exited ctr-ls --arenas -a -P boxed -o STATE
}

@test "the arena is published where an unnamed file cannot be linked" {
    needs_tracing_of_library
    CTR_KEEP=1 prints 0 strace -o calls -e trace=linkat -e inject=linkat:error=EPERM hostile detach
    grep -q INJECTED calls
    prints $'exited\nexited' arenas STATE
    same "$(find "$CTR_DIR" -name '.*')" ""
}

@test "with no /sys it finds the CPUs, and times by the monotonic clock" {
    on_tmpfs size=1m 'mount -t tmpfs none /sys; CTR_KEEP=1 play timer a b span 50
        ctr-get -a a.b:max; ctr-ls --arenas -o STRIPES'
    ((lines[0] >= 50000000 && lines[0] < 30000000000 && lines[1] >= $(nproc)))
}

@test "a low limit on file size raises no signal" {
    for kilobytes in 0 1 5 100; do
        run -0 bash -c 'set -o pipefail; (ulimit -f "$0"; CTR_STRIPES=2 exec hostile grow) | cat' "$kilobytes"
    done
    same "$output" 1
    same "$(ls -A "$CTR_DIR")" ""
}

@test "it works under a low limit on address space" {
    skip_if_sanitized "the address space is huge"
    CTR_KEEP=1 CTR_STRIPES=2 bash -c 'ulimit -v 16000; exec hostile grow'
    prints 5000 ctr-get -a host.many
}

@test "it needs one descriptor for a moment, and keeps none" {
    skip_if_sanitized "the run-time needs descriptors"
    hold bash -c 'exec 4>&- 5>&-; exec prlimit --nofile=4 hostile grow wait'
    prints 5000 ctr-get host.many
    same "$(find "/proc/$pid/fd" -lname "$CTR_DIR*")" ""
    same "$(find "/proc/$pid/task" -mindepth 1 -maxdepth 1 | wc -l)" 1
    grep -qE '^SigCgt:\s+0+$' "/proc/$pid/status"
}

@test "mlockall locks no large mapping" {
    skip_if_sanitized "mlockall does nothing"
    limit=$(ulimit -l)
    [ "$limit" = unlimited ] || ((EUID == 0 || limit >= 8192)) || skip "too little can be locked"
    hold CTR_STRIPES=2 hostile lock grow wait
    prints 5000 ctr-get host.many
    (($(du -B1 "$CTR_DIR"/ctr.* | cut -f1) < $(arenas SIZE) + 128 * 1024))
}

@test "descriptors may be closed and their numbers reused" {
    hold hostile reuse-descriptors grow wait
    prints live arenas STATE
    prints 5000 ctr-get host.many
    stop "$pid"
    [ ! -s bystander ]
    same "$(ls -A "$CTR_DIR")" ""
}

@test "after chroot and setuid it is live and grows, and ends as exited" {
    needs_root "call chroot"
    skip_if_sanitized "the leak checker needs /proc"
    chmod 777 .
    hold hostile reuse-descriptors confine grow wait
    prints live arenas STATE
    prints 5000 ctr-get host.many
    stop "$pid"
    prints exited arenas STATE
}

@test "a daemon stays live, is found by its new pid, and cleans up" {
    hostile daemon grow wait >host.out 3>&-
    eventually test -s ready
    prints live arenas STATE
    prints 5000 ctr-get -p "$(<ready)" host.many
    kill "$(<ready)"
    eventually prints "" ls -A "$CTR_DIR"
}

@test "a relative CTR_DIR outlasts chdir and clearenv" {
    mkdir here
    hold CTR_DIR=here hostile wait move-away detach
    prints 1 ctr-get -f here host.turns
    stop "$pid"
    same "$(<host.out)" 0
    same "$(ls -A here)" ""
}

@test "exec leaves a dead arena" {
    hostile exec
    prints dead arenas STATE
}
