#!/usr/bin/env bats
# ctr-diff --exec, and a CI job built on it. tests/unit/noise.c has the rates of false alarms.
# shellcheck disable=SC2154,SC2016

load helpers

# However it ended, ctr-diff leaves nothing behind.
teardown() {
    local left
    left=$(ls -A "$CTR_DIR")
    rm -rf "${stage-}"
    common_teardown
    same "$left" ''
}

@test "the commands run in pairs, in either order, after their warm-ups" {
    ctr-diff --exec -r 28 --warmup 2 'printf b >>order' 'printf a >>order' >/dev/null
    same "$(fold -w 2 order | sort -u | xargs)" 'ab ba'
    prints 60 wc -c <order
    counting old 500 1 1
    counting new 900 2 2
    ctr-diff --exec -r 2 --warmup 1 -s a.b --json ./old ./new |
        holds '.changes[] | [.before, .after, .before_runs, .low, .high] == [1, 2, 2, 100, 100]'
}

@test "a rise that shows in every pair breaks a limit, though the load drowns it in the medians" {
    loads=(100 900 200 800 300 700 400 600 500 1000)
    risen=(110 1008 216 880 333 777 436 666 550 1090)
    counting old "${loads[@]}" "${loads[@]}"
    counting new "${risen[@]}" "${risen[@]}"
    run -1 --separate-stderr ctr-diff --exec --limit 'a.b<=+5%' -s a.b --format table ./old ./new
    same "$(xargs <<<"$output")" 'PROGRAM NAME BEFORE AFTER DELTA PERCENT LOW HIGH LIMIT'\
' play a.b 500 550 +50 +10% +8% +11% broken'
    contains "$stderr" 'rose from 500 to 550 (+10.00%, likely +8.0% to +11.0%), 25 too high (p = 0.00'
    ctr-run -r 10 --save old.json -- ./old
    ctr-run -r 10 --save new.json -- ./new
    refuses 2 'is unsure' ctr-diff --limit 'a.b<=+5%' old.json new.json
}

@test "pairs that disagree are unsure, and too few have no interval" {
    counting old 100 100 100 100 200
    counting new 120 90 130 110 150
    run -2 --separate-stderr ctr-diff --exec -r 5 --limit 'a.b<=+5%' -s a.b -o low,high,limit ./old ./new
    same "$output" $'-\t-\tunsure'
}

@test "a few pairs that agree, as they may by chance, are unsure unless far past the bound" {
    counting old 100 104 102 100 104 102 100 104 102 101 103
    counting new 110 107 112 1000 1004 1002 110 107 112 108 109
    refuses 2 'is unsure' ctr-diff --exec -r 3 --limit 'a.b<=+2%' ./old ./new
    run -1 ctr-diff --exec -r 3 --limit 'a.b<=+2%' ./old ./new
    run -1 ctr-diff --exec -r 5 --limit 'a.b<=+2%' ./old ./new
}

@test "a bound with no sign is on AFTER's own median, not on the median pair" {
    counting old 1 100 20
    counting new 10 20 30
    run -0 ctr-diff --exec -r 3 --limit 'a.b<=30' -s none --unchanged -o after,limit ./old ./new
    same "${lines[-1]}" $'20\theld'
}

@test "the two may have different paths and names, with or without a shell" {
    mkdir v1
    cp "$(command -v play)" v1/old
    cp v1/old new
    for before in 'v1/old counter A B add 10' 'cd v1 && ./old counter "A" B add 10'; do
        prints $'new\ta.b\t10\t11\t1\t10' \
            ctr-diff --exec -r 2 -P new -s a.b "$before" './new counter A B add 11'
    done
    prints 'new new' xargs < <(ctr-diff --exec -r 1 --unchanged -s 'run.wall_time' -s a.b -o program \
        'v1/old counter A B' './new counter A B')
    # Of several programs that are on one side only, the commands themselves are compared.
    printf '#!/bin/sh\nplay program helper counter A C add 1\nplay program "${0##*/}" counter A B add $1\n' >one
    chmod +x one
    sed s/helper/another/ one >two
    chmod +x two
    prints $'two\t1\t2' ctr-diff --exec -r 1 -s a.b -o program,before,after './one 1' './two 2'
    # A program that both have stays itself.
    prints $'new\t1\t2\nplay\t5\t5' ctr-diff --exec -r 1 --unchanged -s a.b -o program,before,after \
        'v1/old counter A B add 1; play counter A B add 5' 'play counter A B add 5; ./new counter A B add 2'
}

@test "the commands get the same input, and their output is not in the report" {
    run -0 --separate-stderr ctr-diff --exec -r 2 -s a.b 'echo noise; play counter A B add $(wc -l)' \
        'echo complaint >&2; play counter A B add $(wc -c)' < <(seq 9)
    same "$output" $'play\ta.b\t9\t18\t9\t100'
    same "$stderr" $'complaint\ncomplaint'
}

@test "values keep their decimals" {
    run -1 --separate-stderr ctr-diff --exec -r 2 -s score --limit 'score>=-0.1' \
        'ctr-put set score 0.75' 'ctr-put set score 0.6'
    same "$output" $'shell\tscore\t0.75\t0.6\t-0.15\t-20'
}

@test "a command that fails is trouble" {
    refuses 2 'AFTER exited with status 1: false' ctr-diff --exec true false
    refuses 2 'BEFORE exited with status 3: exit 3' ctr-diff --exec --warmup 1 'exit 3' true
    refuses 2 'AFTER was killed by signal 9' ctr-diff --exec true 'play crash'
    refuses 2 'cannot run ./absent: No such file' ctr-diff --exec ./absent true
    refuses 2 "'a.c<=1' matches no series" ctr-diff --exec -r 1 --limit 'a.c<=1' true true
    same "$output" ''
}

@test "a mistake is refused before any command runs" {
    refuses 2 'takes two commands' ctr-diff --exec 'touch ran'
    refuses 2 'takes two commands' ctr-diff --exec touch ran true
    refuses 2 'a command is empty' ctr-diff --exec 'touch ran' ' '
    refuses 2 'cannot go with it' ctr-diff --exec -w 1s 'touch ran' true
    refuses 2 "unknown column 'x'" ctr-diff --exec -o x 'touch ran' true
    refuses 2 'add --exec' ctr-diff -r 3 'touch ran' true
    [ ! -e ran ]
}

@test "a signal ends the runs, with no report" {
    spawn ctr-diff --exec true 'touch up; exec sleep 60' >report
    eventually test -e up
    kill -TERM "$pid"
    wait "$pid" || same $? 143
    [ ! -s report ]
}

@test "a terminal is shown the progress, which is wiped before the report" {
    needs script
    script -qec 'ctr-diff --exec -r 2 --warmup 1 -s run.wall_time true true' /dev/null >screen </dev/null
    pattern='Warm-up 1 of 1 .*Pair 1 of 2, about .* left.*Pair 2 of 2.*'$'\r'' {50}'$'\r''.*PROGRAM'
    [[ $(<screen) =~ $pattern ]]
}

@test "allocations are compared without those of the shell" {
    skip_if_sanitized "their runtime has to be loaded before any other allocator"
    ctr-diff --exec -r 2 --allocations --limit 'heap.*==+0' 'ls /' 'A=1; ls / && :' >/dev/null
}

# Puts what the job needs where any user can reach it, as an installation would.
stage_installation() {
    stage=$(mktemp -d -t ctr-test.XXXXXX)
    mkdir "$stage/.libs"
    cp "$CTR_BUILD"/{ctr-diff,tests/programs/no-perf} "$stage"
    cp -P "$CTR_BUILD"/.libs/libcounter*.so* "$stage/.libs"
    for package in libcounter libcounter-blocks; do
        sed -e "s|^libdir=.*|libdir=$stage/.libs|" -e "s|^includedir=.*|includedir=$stage|" \
            "$CTR_BUILD/$package.pc" >"$stage/$package.pc"
    done
    cp "$SOURCE/tests/fixtures/release-1.1.0/ci-job" "$stage/job"
}

# A checkout of a project whose main branch has no regression.
stage_project() {
    mkdir "$stage/project"
    cd "$stage/project" || return
    cp "$SOURCE/tests/programs/regressed.c" bench.c
    printf 'CPPFLAGS = -D_GNU_SOURCE\n' >Makefile
    git init -q .
    git add .
    git -c user.name=test -c user.email=test@localhost commit -qm main
    git update-ref refs/remotes/origin/main HEAD
    as_user=()
    if [ "$EUID" = 0 ]; then
        as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
        chown -R 65534 "$stage" "$CTR_DIR"
    fi
}

# job STATUS [FLAG]: runs the job on a change that builds with that flag.
job() {
    rm -f bench
    printf 'CPPFLAGS = -D_GNU_SOURCE %s\n' "${2-}" >Makefile
    run "-$1" --separate-stderr "${as_user[@]}" env -i PATH="$stage:/usr/bin:/bin" CTR_DIR="$CTR_DIR" \
        PKG_CONFIG_PATH="$stage" LD_LIBRARY_PATH="$stage/.libs" no-perf sh "$stage/job"
}

@test "the CI job of 1.1.0's manual passes no change and names both regressions, with no privilege or perf" {
    skip_if_sanitized "a plain program cannot load the library"
    [ -e "$CTR_BUILD/.libs/libcounter-heap.so" ] || skip 'shared libraries were not built'
    needs git
    needs pkg-config
    stage_installation
    stage_project
    job 0
    same "$stderr" ''
    contains "$(<gate.md)" '4 of 4 limits held'
    job 1 -DNEEDLESS_REALLOC
    contains "$(sed -n 1p <<<"$stderr")" 'mostly function="append"'
    job 1 -DQUADRATIC_LOOP
    contains "$(sed -n 1p <<<"$stderr")" 'mostly function="count_commas"'
    contains "$(sed -n 4p gate.md)" 'mostly **`count_commas`**'
}
