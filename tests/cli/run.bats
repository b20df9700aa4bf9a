#!/usr/bin/env bats
# ctr-run: totals, what passes through, repeats and saving. Events are in run-events.bats.
# shellcheck disable=SC2016,SC2154

load helpers

# Whatever a test did to it, ctr-run leaves nothing behind.
teardown() {
    local left
    left=$(ls -A "$CTR_DIR")
    common_teardown
    same "$left" ''
}

saved() {
    ctr-get -f out.json "$@"
}

is_gone() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

is_empty() {
    [ -z "$(ls -A "$1")" ]
}

@test "the report goes to stderr, with each program's total, crashes included" {
    run -0 --separate-stderr ctr-run -- sh -c 'echo out
        play program a counter Cache Hits add 2
        { play program a counter Cache Hits add 3 crash; } 2>/dev/null
        play program b counter Cache Hits add 7'
    same "$output" out
    same "$(awk '$3 == "cache.hits" { print $1, $2, $4, $5 }' <<<"$stderr" | xargs)" \
        'a - counter 5 b - counter 7'
    same "$(awk '$1 == "sh" { print $3 }' <<<"$stderr" | xargs)" \
        'run.cpu_time run.peak_memory run.system_time run.user_time run.wall_time'
}

@test "the report takes selectors, columns and formats, and can be saved as well" {
    run -0 ctr-run -s 'size.*:max' -o name,value --save out.json -- play histogram Size A observe 9
    same "$output" $'size.a:max\t9'
    run -0 ctr-run -j --exclude 'run.*' -- play counter A B add 4
    prints '[["a.b",4]]' jq -c '[.series[] | [.name, .value]]' <<<"$output"
    prints 1 saved size.a
}

@test "run.* is the command's time and memory, under its base name or CTR_PROGRAM" {
    ctr-run --save out.json -- "$(command -v workload)" faults 20000
    (($(saved -P workload run.peak_memory) >= 20000 * $(getconf PAGESIZE)))
    same "$(saved run.cpu_time)" $(($(saved run.user_time) + $(saved run.system_time)))
    CTR_PROGRAM=nap ctr-run --save out.json -- sleep 0.2
    (($(saved -P nap run.wall_time) >= 200000000 && $(saved run.cpu_time) < 100000000))
}

@test "peak memory is that of the largest process, not of the last or of all" {
    # The first two are orphans, and so end as ctr-run's own children.
    ctr-run --save out.json -- sh -c 'for _ in 1 2; do
        pid=$(workload faults 20000 >/dev/null & echo $!)
        while [ -e /proc/$pid ]; do sleep 0.02; done
    done'
    pages=$(($(saved run.peak_memory) / $(getconf PAGESIZE)))
    ((pages >= 20000 && pages < 40000))
}

@test "peak memory does not grow with what earlier runs counted" {
    ctr-run -r 3 --save out.json -- sh -c 'test -e ran || play many 100000; : >ran'
    read -r first last < <(jq -r '.series[] | select(.name == "run.peak_memory") |
        [.runs[] | .value? // .] | "\(.[0]) \(.[2])"' out.json)
    ((last < first / 2))
}

@test "stdin, open descriptors, ignored signals and the exit status pass through" {
    run -3 ctr-run --save out.json -- sh -c 'cat; exit 3' <<<in
    same "$output" in
    look=(sh -c 'ls /proc/self/fd; exec grep "^Sig[BI]" /proc/self/status')
    prints "$(env --ignore-signal=HUP "${look[@]}")" \
        env --ignore-signal=HUP ctr-run --save out.json -- "${look[@]}"
    run -4 env --ignore-signal=CHLD ctr-run --save out.json -- sh -c 'exit 4'
}

@test "a closed stdin or stdout is passed on closed, and nothing takes its place" {
    run -1 bash -c 'exec timeout 30 ctr-run -r 2 --save out.json -- cat <&-'
    contains "$output" 'Bad file descriptor'
    refuses 125 'cannot save -: Bad file descriptor' bash -c 'exec ctr-run --save - -- true >&-'
}

@test "a command that cannot be run gives 126 or 127, and saves nothing" {
    touch plain
    refuses 127 'cannot run ./absent: No such file' ctr-run --save out.json -- ./absent
    refuses 126 'cannot run ./plain: Permission denied' ctr-run --save out.json -- ./plain
    [ ! -e out.json ]
}

@test "a mistake gives 125 before the command runs" {
    refuses 125 'no command' ctr-run
    refuses 125 "unknown option '--bogus'" ctr-run --bogus -- touch ran
    refuses 125 "-r '0'" ctr-run -r 0 -- touch ran
    refuses 125 "-r '10001'" ctr-run -r 10001 -- touch ran
    refuses 125 "unknown column 'x'" ctr-run -o x -- touch ran
    refuses 125 'cannot save no/out.json: No such file' ctr-run --save no/out.json -- touch ran
    refuses 125 'cannot save .: Is a directory' ctr-run --save . -- touch ran
    refuses 125 'cannot make a directory in /absent' env CTR_DIR=/absent ctr-run -- touch ran
    [ ! -e ran ]
}

@test "a signal reaches the command, which may handle it" {
    PLAY_NOTICES=$PWD spawn ctr-run --save out.json -- play counter A B add 1 wait add 2 wait
    eventually sh -c 'rm .waiting.*'
    kill -USR1 "$pid"
    eventually sh -c 'rm .waiting.*'
    kill -TERM "$pid"
    wait "$pid"
    prints 3 saved a.b
}

@test "when a signal kills the command, ctr-run reports and dies of the same" {
    needs perl
    prints 15 perl -e 'system @ARGV; print $? & 127' \
        ctr-run --save out.json -- sh -c 'play counter A B add 1; kill -TERM $$'
    prints 1 saved a.b
}

@test "a signal to the whole process group still gives a report" {
    spawn setsid ctr-run --save out.json -- sh -c 'play counter A B add 1; : >up; exec sleep 60'
    eventually test -e up
    kill -HUP -- "-$pid"
    wait "$pid" || same $? 129
    prints 1 saved a.b
}

@test "SIGKILL takes the command and the directory with it, and spares the earlier snapshot" {
    echo earlier >out.json
    spawn ctr-run --save out.json -- sh -c 'play counter A B; echo $$ >pid; exec sleep 60'
    eventually test -s pid
    stop "$pid" KILL
    eventually is_gone "$(<pid)"
    eventually is_empty "$CTR_DIR"
    prints earlier cat out.json
}

@test "thousands of processes add up exactly, and their arenas do not pile up" {
    ctr-run --save out.json -- sh -c 'workload arenas 3000
        timeout 30 sh -c "while ls $CTR_DIR | grep -q .; do sleep 0.02; done"'
    prints '3000 4501500 3000 1 3000' \
        xargs < <(saved jobs.done jobs.sum jobs.index jobs.index:min jobs.index:max)
    prints 2 jq '.arenas | length' out.json
}

@test "a descendant that outlives the command is counted so far, and left running" {
    PLAY_NOTICES=$PWD ctr-run --save out.json -- sh -c '
        play counter A B add 5 wait add 1 counter A C wait >/dev/null 2>&1 3>&- &
        echo $! >pid; until rm .waiting.$! 2>/dev/null; do sleep 0.02; done' 2>errors
    prints 5 saved a.b
    contains "$(<errors)" '1 of the arenas outlived the command'
    resume "$(<pid)"
}

@test "a descendant that changes user is counted" {
    needs_root 'change user'
    needs setpriv
    chmod 755 "$CTR_DIR"
    exec 4<"$(command -v play)"
    ctr-run --save out.json -- setpriv --reuid 65534 --regid 65534 --clear-groups \
        /proc/self/fd/4 counter A B add 5
    prints 5 saved a.b
}

@test "junk in the directory is a warning, and is removed without following links" {
    mkdir precious
    touch precious/file
    run -0 ctr-run --save out.json -- sh -c 'play counter A B add 1
        ln -s "$PWD/precious" "$CTR_DIR/link"; cd "$CTR_DIR"; mkdir -p a/b; echo x >ctr.bad.1.abcd'
    contains "$output" 'ctr.bad.1.abcd: '
    prints 1 saved a.b
    [ -e precious/file ]
}

@test "a lasting arena is totalled, is no outliving process, and starts afresh in each run" {
    run -0 ctr-run -r 3 --save out.json -- sh -c 'ctr-put add files 2; ctr-put add files 3
        ctr-put set load 9; play program shell value "" Load set 0.75'
    same "$output" ''
    prints $'5\n0.75' saved files load
    holds '[.series[] | select(.program == "shell") | .runs[] | .real // .value] ==
        [5, 5, 5, 0.75, 0.75, 0.75]' <out.json
}

@test "a run that did not set a value has no part in its median" {
    ctr-run -r 3 --save out.json -- sh -c 'test -e ran || ctr-put set load 0.5; : >ran'
    prints 0.5 saved load
    prints $'0.5\t0.5' ctr-diff --unchanged -s load -o before,after out.json out.json
}

@test "ctr-run inside ctr-run has totals of its own" {
    ctr-run --save out.json -- sh -c 'play counter A B add 1
        ctr-run --save inner.json -- play counter A B add 10'
    prints 1 saved a.b
    prints 10 ctr-get -f inner.json a.b
}

@test "-r keeps each run's value, zero where it was missing, and shows the median" {
    printf '%s\n' 'counter A B add 30 histogram A H observe 4' 'counter A C add 1' \
        'counter A B add 20 histogram A H observe 6' >steps
    ctr-run -r 3 --save out.json -- sh -c 'play $(head -1 steps); sed -i 1d steps'
    prints '["a.b",20,[30,0,20]] ["a.c",0,[0,1,0]] ["a.h",1,[1,0,1]]' paste -sd ' ' < <(
        jq -c '.series[] | select(.program == "play") | [.name, .value, [.runs[] | .value? // .]]' \
            out.json)
    prints 4 saved a.h:sum
}

@test "of an even number of runs, the median is the lower" {
    printf '%s\n' 9 4 >amounts
    ctr-run -r 2 --save out.json -- sh -c 'play counter A B add $(head -1 amounts); sed -i 1d amounts'
    prints 4 saved a.b
}

@test "ctr-diff pairs the series of two runs, wherever the command lies, and gates on them" {
    cp "$(command -v play)" .
    ctr-run -r 3 --save base.json -- play counter Alloc Calls add 100
    ctr-run -r 3 --save 4.json -- ./play counter Alloc Calls add 104
    ctr-run -r 3 --save 6.json -- ./play counter Alloc Calls add 106
    printf '%s\n' 'alloc.* <= +5%' 'run.peak_memory <= +1000%' >limits
    run -0 ctr-diff --limits limits base.json 4.json
    run -1 ctr-diff --limits limits base.json 6.json
}

@test "-r gives each run the same input file" {
    printf 'skipped\nline\n' >input
    same "$({ read -r && ctr-run -r 3 --save out.json -- cat; } <input | xargs)" 'line line line'
}

@test "-r gives each run the same input from a pipe, however slow or long" {
    counted() { ctr-run -r 3 --save out.json -- "$@" | xargs; }
    same "$(seq 1000 | counted wc -l)" '1000 1000 1000'
    same "$({ echo a && sleep 0.1 && echo b; } | counted cat)" 'a b a b a b'
    same "$(true | counted wc -c)" '0 0 0'
    sum=$(seq 500000 | cksum)
    same "$(seq 500000 | counted cksum)" "$sum $sum $sum"
    # The first run reads a part, and the others go on beyond it.
    same "$(seq 500000 | counted sh -c 'mkdir ran 2>/dev/null && exec head -1; cksum')" "1 $sum $sum"
}

@test "-r gives each run the same input from a socket" {
    needs python3
    prints $'6\n6' python3 -c 'import socket, subprocess, sys
ours, theirs = socket.socketpair()
ours.sendall(b"hello\n")
ours.close()
sys.exit(subprocess.call(sys.argv[1:], stdin=theirs))' ctr-run -r 2 --save out.json -- wc -c
}

@test "-r neither waits for input nor takes it from a command that reads none" {
    same "$(seq 3 | { ctr-run -r 3 --save out.json -- sleep 0.01 && xargs; })" '1 2 3'
    mkfifo idle
    timeout 30 ctr-run -r 3 --save out.json -- true <>idle
}

@test "-r takes endless input as far as the command reads it, up to a limit" {
    prints $'y\ny' ctr-run -r 2 --save out.json -- head -1 < <(yes)
    rm out.json
    refuses 125 'standard input is over 256 MiB' ctr-run -r 2 --save out.json -- wc -c < <(yes)
    [ ! -e out.json ]
}

@test "--allocations counts whatever is selected, and warns once of what it cannot count" {
    skip_if_sanitized "the sanitizer has an allocator of its own"
    run -0 ctr-run --allocations -r 2 -s heap.bytes --save out.json -- sh -c 'ls; env -i true'
    (($(saved -P ls heap.bytes) > 0))
    prints heap.bytes jq -r '[.series[].name] | unique[]' out.json
    same "$(grep -c '^ctr-run: ' <<<"$output")" 1
}

@test "with the snapshot on stdout, the command's output goes to stderr" {
    for name in - /dev/stdout /dev/fd/1 out.json; do
        ctr-run --save $name -- sh -c 'echo noise; play counter A B add 2' >out.json 2>errors
        prints 2 saved a.b
        prints noise cat errors
    done
    prints '' sh -c 'ctr-run --save /dev/null -- echo noise 2>&1 >/dev/null'
}

@test "-r ends at a run that fails" {
    run -1 ctr-run -r 5 --save out.json -- mkdir once
    contains "$output" 'ended after run 2 of 5'
    prints 2 jq '.series[0].runs | length' out.json
}

@test "--save keeps a file's mode and a link to it, and writes to pipes" {
    touch real.json
    chmod 640 real.json
    ln -s real.json out.json
    ctr-run --save out.json -- play counter A B add 1
    [ -L out.json ]
    prints 640 stat -c %a real.json
    prints 1 saved a.b
    prints 2 ctr-get -f - a.b < <(ctr-run --save - -- play counter A B add 2)
    prints 3 ctr-get -f - a.b < <(ctr-run --save /dev/fd/1 -- play counter A B add 3)
}

@test "a snapshot that cannot be written whole leaves the old one, and gives 125" {
    mkdir saves
    echo earlier >saves/out.json
    refuses 125 'cannot save saves/out.json: File too large' \
        bash -c 'ulimit -Sf 1; exec ctr-run --save saves/out.json -- true'
    prints earlier cat saves/out.json
    prints out.json ls -A saves
    refuses 125 'cannot save /dev/full: No space' ctr-run --save /dev/full -- true
}
