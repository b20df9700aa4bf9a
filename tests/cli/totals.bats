#!/usr/bin/env bats
# countd's totals and windows, through the endings of processes and of countd itself.
# shellcheck disable=SC2154,SC2030,SC2031 # each test has its own $pid and $countd_pid

load helpers
load countd

@test "10,000 short processes give their exact total and a clean directory, with countd killed 20 times" {
    local batch=500 count workers
    ! is_sanitized || batch=25
    start_countd -i 20ms
    RANDOM=4
    for ((count = 0; count < 20 * batch; count += batch)); do
        seq $((count + 1)) $((count + batch)) >amounts
        spawn xargs -a amounts -P 3 -n 1 play histogram job size observe 3 counter job work add
        workers=$pid
        sleep "0.$(printf %03d $((RANDOM % 200)))"
        stop "$countd_pid" KILL
        spawn countd -i 20ms 2>>countd.log
        countd_pid=$pid
        wait "$workers"
    done
    eventually prints 0 arenas_of play
    eventually prints $((count * (count + 1) / 2)) ctr-get --total job.work
    prints $((3 * count)) ctr-get --total job.size:sum
    prints "" complaints
}

@test "countd killed at any write, rename or removal counts each process once" {
    needs_tracing
    local call when total=0
    start_countd
    start counter job work
    stop "$countd_pid"
    for call in pwrite64:{1..6} unlink:{1..3}; do
        when=${call#*:} call=${call%:*}
        # Some architectures have only unlinkat and renameat.
        call="/^$call"
        play counter job work add 1
        play counter job work add 10
        total=$((total + 11))
        # strace ends as countd did, so 137 shows that the kill happened.
        run -137 timeout 30 strace -f -o /dev/null -e trace="$call" \
            -e inject="$call:signal=KILL:when=$when" countd -i 5ms
    done
    start_countd
    prints "$total" ctr-get --total job.work
    eventually prints 1 arenas_of play
    prints "" complaints
}

@test "a total never falls when a process exits, crashes or restarts, and its gauges stop counting" {
    start_countd -i 20ms
    start counter job work add 100 gauge job queued set 7
    prints 100 ctr-get --total job.work
    prints 7 ctr-get --total job.queued
    stop "$pid"
    prints 100 ctr-get --total job.work
    run -1 ctr-get --total job.queued
    start counter job work add 20 gauge job queued set 2
    sampled 2
    prints 2 ctr-get --total job.queued
    stop "$pid" KILL
    start counter job work add 3 gauge job queued
    sampled 2
    prints 0 ctr-get --total job.queued
    prints 123 ctr-get -w 1h job.work
    prints 3 ctr-get -w 1h -p "$pid" job.work
    prints 3 ctr-get --total -p "$pid" job.work
    history_of job.work | sort -nc
    prints 123 ctr-get --total job.work
}

@test "an answer includes what was counted after the last sample" {
    start_countd -i 1h
    start counter job work add 5 wait add 6
    prints 5 ctr-get --total job.work
    resume "$pid"
    prints 11 ctr-get -w 1m job.work
    prints 11 ctr-get --daemon job.work
}

@test "what a process counted before countd began is in its total, but in no window" {
    start counter job work add 1000000 histogram job size observe 5 wait counter job work add 4
    start_countd -i 20ms
    resume "$pid"
    prints 1000004 ctr-get --total job.work
    prints 4 ctr-get -w 1h job.work
    prints 0 ctr-get -w 1h job.size:count
}

@test "a window of a histogram holds only what was observed in it, ended processes included" {
    start histogram job size observe 1 observe 9000000 wait observe 1000 observe 2000
    start_countd -i 20ms
    resume "$pid"
    play histogram job size observe 3000
    prints $'3\n6000' ctr-get -w 1h job.size:count job.size:sum
    run --separate-stderr ctr-get -w 1h job.size:p50 job.size:min
    ((lines[0] > 1936 && lines[0] < 2064 && lines[1] > 968 && lines[1] < 1032))
    prints $'5\n1\n9000000' ctr-get --total job.size:count job.size:min job.size:max
}

@test "a process that started within a window has exact extremes in it, whatever came before" {
    start_countd -i 10ms
    play histogram job size observe 1 observe 9000000
    sampled
    start histogram job size observe 1001 observe 2001
    prints $'1001\n2001' ctr-get -w 1h -p "$pid" job.size:min job.size:max
    prints $'1001\n2001' ctr-get --total -p "$pid" job.size:min job.size:max
}

@test "what falls out of a window is no longer in it" {
    start_countd -i 10ms
    play counter job work add 5
    eventually prints 0 ctr-get -w 50ms job.work
    prints 5 ctr-get -w 1h job.work
}

@test "totals pass 64 bits" {
    start_countd
    for _ in 1 2 3; do
        play counter job work add 9223372036854775807
    done
    prints 27670116110564327421 ctr-get --total job.work
}

@test "marks outlive their process and countd, and are kept once" {
    start_countd -i 20ms
    start counter job work mark "caches on" wait mark "caches off"
    local program=$pid
    sampled 2
    restart_countd KILL -i 20ms
    resume "$program"
    stop "$program"
    sampled 2
    same "$(ask '/v1/history?program=play' | jq -r '.marks[]?.text')" $'caches on\ncaches off'
}

@test "a program that names itself late is counted once" {
    start_countd -i 20ms
    start counter job work add 5 wait program web wait add 7
    sampled 2
    resume "$pid"
    sampled 2
    resume "$pid"
    prints 7 ctr-get --total -P web job.work
    restart_countd KILL
    prints 12 ctr-get --total job.work
}

@test "an arena that is renamed or linked is counted once" {
    start_countd -i 20ms
    CTR_KEEP=1 start counter job work add 5 wait add 1
    sampled 2
    mv "$CTR_DIR"/ctr.play.* "$CTR_DIR/ctr.play.1.moved"
    ln "$CTR_DIR"/ctr.play.1.{moved,linked}
    resume "$pid"
    prints 6 ctr-get --total job.work
    stop "$pid"
    sampled 2
    restart_countd KILL
    prints 6 ctr-get --total job.work
}

@test "an arena that is moved away and comes back is counted once" {
    mkdir "$CTR_DIR/away"
    start_countd
    CTR_PROGRAM=kept CTR_KEEP=1 play counter job work add 100
    start counter job work add 5 gauge job queued set 7 wait counter job work add 1
    prints 105 ctr-get --total job.work
    stop "$countd_pid"
    mv "$CTR_DIR"/ctr.{play,kept}.* "$CTR_DIR/away"
    start_countd
    resume "$pid"
    mv "$CTR_DIR"/away/* "$CTR_DIR"
    prints $'106\n7' ctr-get --total job.work job.queued
    restart_countd KILL
    prints $'106\n7' ctr-get --total job.work job.queued
}

@test "dead arenas stay, the newest 8 of each program, and kept ones all stay" {
    start_countd
    for _ in {1..11}; do
        run play counter job work add 1 crash
        CTR_PROGRAM=kept CTR_KEEP=1 play counter job work add 100
    done
    CTR_PROGRAM=other run play counter job work add 1000 crash
    run play counter job newest crash
    eventually prints 8 arenas_of play
    prints 0 ctr-get -a job.newest
    restart_countd KILL
    prints 2111 ctr-get --total job.work
    same "$(arenas_of play) $(arenas_of kept) $(arenas_of other)" "8 11 1"
}

@test "a live arena whose file is removed is still sampled, to its end" {
    start_countd -i 20ms
    start counter job work add 1 wait add 2
    sampled 2
    rm "$CTR_DIR"/ctr.play.*
    resume "$pid"
    stop "$pid"
    prints 3 ctr-get --total job.work
}

@test "bad files are named once each, and an arena cut short keeps what was read of it" {
    start_countd -i 20ms
    start counter job work add 5
    CTR_PROGRAM='cut' start counter job work add 10
    sampled 2
    truncate -s 0 "$CTR_DIR"/ctr.cut.*
    echo junk >"$CTR_DIR/ctr.junk.1.a"
    mkfifo "$CTR_DIR/ctr.fifo.1.a"
    ln -s /dev/zero "$CTR_DIR/ctr.link.1.a"
    mkdir "$CTR_DIR/ctr.directory.1.a"
    eventually prints 5 grep -cF "$CTR_DIR/ctr." countd.log
    sampled 5
    prints 15 ctr-get --total job.work
    same "$(complaints | wc -l)" 5
}

@test "a live arena that is spoilt stays a loss once its file has gone, and counts as one bad file" {
    start_countd -i 20ms
    CTR_PROGRAM='cut' start counter job work add 10
    sampled 2
    truncate -s 0 "$CTR_DIR"/ctr.cut.*
    eventually prints 1 ctr-get -P countd countd.bad_files
    echo junk | tee "$CTR_DIR"/ctr.cut.*
    sampled 3
    prints 1 ctr-get -P countd countd.bad_files
    rm "$CTR_DIR"/ctr.cut.*
    sampled 2
    warns 'an arena was found gone' ctr-get --total job.work
    same "$output" 10
}

@test "countd catches up after the inotify queue overflows" {
    local events
    events=$(cat /proc/sys/fs/inotify/max_queued_events)
    ((events <= 100000)) || skip "the queue is too long to fill"
    start_countd -i 1h
    kill -STOP "$countd_pid"
    (cd "$CTR_DIR" && seq $((events / 2)) | xargs touch)
    play counter job work add 5
    kill -CONT "$countd_pid"
    prints 5 ctr-get --total job.work
}

@test "countd goes on when its directory is removed and made again" {
    start_countd -i 20ms
    play counter job work add 5
    eventually prints 0 arenas_of play
    eventually rm -r "$CTR_DIR"
    mkdir "$CTR_DIR"
    eventually test -e "$CTR_DIR/countd.$EUID.alive" -a -e "$CTR_DIR/countd.$EUID.store"
    play counter job work add 7
    eventually prints 0 arenas_of play
    restart_countd KILL
    prints 12 ctr-get --total job.work
}

@test "a stop shows as a gap, and the window that spans it says how long it was" {
    start_countd -i 100ms
    start counter job work wait add 50
    sampled 1
    kill -STOP "$countd_pid"
    resume "$pid"
    sleep 1
    kill -CONT "$countd_pid"
    sampled 2
    ask '/v1/history?select=job.work' | holds -s 'any(.gap and .elapsed >= 1e9)'
    ask '/v1/increase?select=job.work&window=1h' | holds '.window > 1e9 and .series[0].value == 50'
    ask /v1/status | holds '.missed >= 8'
}

@test "a step of the wall clock changes no window, even across a restart" {
    skip_if_sanitized "no library can be preloaded"
    $CC -shared -fPIC -D_GNU_SOURCE -o step.so "$SOURCE/tests/programs/clock-step.c"
    LD_PRELOAD=$PWD/step.so start_countd -i 20ms
    start counter job work wait add 50
    sampled 2
    ln -s -- -1 days-off
    resume "$pid"
    sampled 2
    restart_countd KILL -i 20ms
    ask '/v1/history?select=job.work' | jq -s . >samples
    holds 'map(.time) | . == sort' <samples
    holds '.[1:] | all(.elapsed > 0 and .elapsed < 600e9)' <samples
    ask '/v1/increase?select=job.work&window=1d' | holds '.window < 600e9 and .series[0].value == 50'
}

@test "with few descriptors, all live arenas are still counted" {
    local programs=()
    spawn prlimit --nofile=40 countd -i 20ms 2>countd.log
    eventually ask /v1/status
    for _ in {1..24}; do
        start counter job work add 1
        programs+=("$pid")
    done
    eventually grep -q "too many live arenas" countd.log
    prints 24 ctr-get --daemon job.work
    prints 24 ctr-get --total job.work
    kill "${programs[@]}"
    eventually prints 24 ctr-get --total job.work
}

@test "--foreign counts another library's file once, and never changes or removes it" {
    unshare -rmpf --mount-proc true 2>/dev/null || skip "namespaces are not allowed"
    $CC -o shop "$SOURCE/tests/fixtures/foreign/mongoc.c" -l:libmongoc-1.0.so.0 ||
        skip "libmongoc is not installed"
    cp "$(command -v countd)" "$(command -v ctr-get)" .
    declare -f eventually prints same >script
    cat >>script <<'END'
        mount -t tmpfs none /dev/shm
        mount -t tmpfs none /tmp
        export CTR_DIR=/dev/shm
        ./shop >ready &
        shop=$!
        eventually test -s ready
        ./countd --foreign -i 20ms &
        eventually prints 2 ./ctr-get --foreign --total -P shop clients.disposed
        prints 3 ./ctr-get --foreign -w 1s clients.active
        cp /dev/shm/mongoc-* before
        kill -KILL "$shop"
        eventually eval '! ./ctr-get --foreign --total clients.active'
        kill $!
        wait $!
        ./countd --foreign -i 20ms &
        eventually prints 2 ./ctr-get --foreign --total clients.disposed
        cmp /dev/shm/mongoc-* before
        ./shop >/dev/null &
        eventually prints 4 ./ctr-get --foreign --total clients.disposed
        prints 0 ./ctr-get --foreign -w 1h clients.disposed
END
    ASAN_OPTIONS=detect_leaks=0 unshare -rmpf --mount-proc --kill-child bash -exo pipefail script 3>&-
}

@test "a series has the help of the newest process, also while an older one runs" {
    help_text() {
        pick /v1/totals?select=job.work '.series[0].help'
    }
    start_countd -i 20ms
    start help First counter job work add 1
    prints First help_text
    play help Second counter job work add 1
    prints Second help_text
    play counter job work add 1
    eventually prints 1 arenas_of play
    restart_countd KILL
    prints Second help_text
    play help Third counter job work add 1
    contains "$(ask /metrics)" '# HELP job_work_total Third'
}
