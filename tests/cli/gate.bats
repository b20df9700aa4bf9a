#!/usr/bin/env bats
# ctr-gate, on a repository that is made here.
# shellcheck disable=SC2154,SC2016

load helpers
load manual
load profile

setup() {
    common_setup
    needs git
    needs valgrind
    use_heap_library
    export TMPDIR=$PWD/scratch GIT_CONFIG_GLOBAL=$PWD/gitconfig GIT_CONFIG_NOSYSTEM=1 CC
    unset GITHUB_BASE_REF
    printf '%s\n' '[user]' name=test email=test@localhost '[protocol "file"]' allow=always \
        '[init]' defaultBranch=main '[advice]' detachedHead=false >gitconfig
    mkdir scratch
    git init -q project
    cd project || return
    cp "$SOURCE/tests/programs/gated.c" .
    printf 'bench: gated.c change.h\n\t$(CC) -O3 -gdwarf-4 -fno-builtin -include change.h -o $@ gated.c\n' >Makefile
    change
    commit first
}

# change MACRO...: see gated.c.
change() {
    { echo '/* what is built in */' && for each; do echo "#define $each"; done; } >change.h
}

commit() {
    git add -A
    git commit -q --allow-empty -m "$1"
}

# gate STATUS OPTION...
gate() {
    run "-$1" --separate-stderr ctr-gate --build 'make bench' "${@:2}" -- ./bench
    same "$(ls -A "$TMPDIR")" ''
}

# blames TOTAL: the first cause of its breach, in the JSON of the last run.
blames() {
    jq -r --arg total "sum($1)" '.limits[].checks[] | select(.total == $total and .verdict == "broken") |
        .causes[0] | "\(.function) \(.through)"' <<<"$output"
}

# base_is WORDS OPTION...: it is told by a build that fails there, so that nothing need be run.
base_is() {
    run -125 --separate-stderr ctr-gate --build 'case $PWD in */base*) false;; esac' "${@:2}" true
    contains "$stderr" "($1) does not build"
}

@test "work in libc, system calls, a leak and a larger peak are each broken, and the code is named" {
    change STRLEN FLUSH LEAK HOARD
    gate 1 --format json
    prints 'count_commas null' blames work.instructions
    prints 'report null' blames work.system_calls
    prints 'discard xmalloc' blames heap.unfreed_allocations
    prints 'hoard null' blames heap.peak_bytes
}

@test "so is a loop that is no longer vectorised; and neither a new name nor xmalloc is blamed" {
    change SCALAR RENAME COPIES
    gate 1 --format json
    prints 'add_up null' blames work.instructions
    prints 'keep xmalloc' blames heap.allocations
    line=$(grep -n 'the line that is blamed' gated.c | cut -d: -f1)
    [[ $stderr =~ \"keep\"\ \(\+4000\)\ at\ gated.c:([0-9]+)\ through\ xmalloc ]]
    ((BASH_REMATCH[1] >= line - 2 && BASH_REMATCH[1] <= line + 1))
    [[ $stderr != *count_separators* ]]
}

@test "a new table passes, the report has only the totals, and --limit replaces the usual limit" {
    change TABLE RENAME
    gate 0
    same "$(grep -c 'sum(' <<<"$output") $(wc -l <<<"$output")" '6 6'
    gate 1 --format json --no-allocations --limit 'sum( work.system_calls ) <= +3'
    holds '[.limits[].verdict] == ["held", "broken"]' <<<"$output"
}

@test "steady counts take two pairs, or three for a breach; one that varies by itself takes more" {
    export RUNS=$BATS_TEST_TMPDIR/runs
    change TABLE
    gate 0 --no-allocations
    prints 4 wc -c <"$RUNS"
    change STRLEN
    gate 1 --no-allocations
    prints 10 wc -c <"$RUNS"
    # The base has its two lucky runs first.
    rm "$RUNS"
    change 'EXTRA(run) (run < 4 ? run * 20000 : run / 2 % 2 * 400000)'
    commit lucky
    change 'EXTRA(run) (run < 4 ? 400000 + run * 20000 : run / 2 % 2 * 400000)'
    gate 0 --no-allocations
    (($(wc -c <"$RUNS") >= 20))
}

@test "the base is where the branch began, or the parent, and never the same tree" {
    refuses 125 'HEAD has no parent' ctr-gate --build true true
    change TABLE
    base_is first
    commit second
    touch gate.md
    base_is first
    git checkout -qb topic
    change STRLEN
    commit third
    change FLUSH
    commit fourth
    base_is second
    base_is third --base HEAD^
    git branch -qm main trunk
    refuses 125 'there is no main branch: give --base' ctr-gate --build true true
    git update-ref refs/remotes/origin/trunk trunk^
    GITHUB_BASE_REF=trunk base_is first
    git checkout -qb main
    commit empty
    refuses 0 'nothing to compare' ctr-gate --build false true
}

@test "mistakes are found before anything is built" {
    change TABLE
    refuses 125 "there is no commit 'absent'" ctr-gate --base absent --build false true
    refuses 125 'say how to build' ctr-gate ./bench
    refuses 125 'no benchmark' ctr-gate --build false
    refuses 125 nonsense ctr-gate --build false --limit nonsense true
    refuses 125 'both sides would run' ctr-gate --build false "$PWD/bench"
    commit second
    git clone -q --depth 1 "file://$PWD" ../shallow
    cd ../shallow
    refuses 125 'git fetch --unshallow' ctr-gate --build false true
    GIT_CEILING_DIRECTORIES=$BATS_TEST_TMPDIR refuses 125 'run it in a git checkout' \
        env -C "$TMPDIR" ctr-gate --build false true
}

@test "a side that cannot be built, run or counted gives 125, and says why" {
    echo '#error broken' >change.h
    gate 125
    contains "$stderr" '#error broken'
    contains "$stderr" 'the working tree does not build'
    change TABLE
    run -125 --separate-stderr ctr-gate --build true ./bench
    contains "$stderr" 'did not make ./bench'
    run -125 --separate-stderr ctr-gate --build true false
    contains "$stderr" 'exited with status 1'
    $CC -static -o ../static gated.c || skip 'there is no static libc'
    run -125 --separate-stderr ctr-gate --build true "$BATS_TEST_TMPDIR/static"
    contains "$stderr" 'linked statically'
}

@test "each side has its own files, submodules and version, and the checkout is only read" {
    git init -q ../library
    echo old >../library/version
    (cd ../library && commit old)
    git submodule -q add "$BATS_TEST_TMPDIR/library" 'a library'
    mkdir below
    touch below/kept gone
    echo ignored >.gitignore
    echo 'gone export-ignore' >.gitattributes
    commit second
    git tag v2
    echo new >'a library/version'
    (cd 'a library' && commit new)
    rm gone
    touch ignored new
    make -s bench
    listing() { find "$BATS_TEST_TMPDIR/project" ! -name index ! -name .git ! -type d -printf '%p %T@\n'; }
    before=$(listing)
    cd below
    LC_ALL=C ctr-gate --build "cd .. && echo \$(git describe --tags) \$(ls) \$(cat */version) \
        \$(make -q bench || echo stale) >>'$BATS_TEST_TMPDIR/sides'" true
    prints "v2 Makefile a library below bench change.h gated.c new new stale
v2 Makefile a library below change.h gated.c gone old stale" cat "$BATS_TEST_TMPDIR/sides"
    same "$(listing)" "$before"
}

@test "a signal ends the build, removes the copies, and is passed on" {
    change TABLE
    # A job that is started in the background would otherwise ignore SIGINT.
    spawn env --default-signal=INT ctr-gate --build "echo \$\$ >'$BATS_TEST_TMPDIR/pid'; sleep 100; :" true
    eventually test -s ../pid
    kill -INT "$pid"
    wait "$pid" || status=$?
    same "$status" 130
    eventually test ! -e "/proc/$(cat ../pid)"
    same "$(ls -A "$TMPDIR")" ''
}

@test "git bisect finds the regression, past a commit that does not build" {
    for each in 'TABLE' 'TABLE 1 /*' RENAME 'RENAME STRLEN' STRLEN; do
        # shellcheck disable=SC2086
        (set -f && change $each)
        commit "$each"
    done
    git bisect start HEAD HEAD~5
    git checkout -q main~3
    git bisect run ctr-gate --no-allocations --build 'make bench' ./bench
    prints 'RENAME STRLEN' git log -1 --format=%s refs/bisect/bad
    contains "$(git bisect log)" '# skip:'
}

@test "the examples of ctr-gate(1) and of README" {
    git tag v1.0
    change STRLEN
    commit slow
    change STRLEN TABLE
    commit last
    examples "$SOURCE/man/ctr-gate.1" >../examples.sh
    sed -n 's/^    \$ \(ctr-gate .*\)/\1/p' "$SOURCE/README" | grep . >>../examples.sh
    bash -exo pipefail ../examples.sh 3>&- </dev/null
    contains "$(cat gate.md)" held
}
