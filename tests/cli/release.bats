#!/usr/bin/env bats
# The promises to the users of an earlier release: their programs and scripts keep working, and
# their files open whole. tests/fixtures/release-VERSION holds files that the release wrote, and
# transcripts of what it printed. The tests that also run the release build it from git history.
#
# To hold later releases to more, add a command to a transcript. Where a documented break changes an
# answer, add a line after it: "! " and some words of its entry in NEWS. Then fill in the answer:
#     CTR_RECORD=1 CTR_RELEASE=VERSION bats tests/cli/release.bats
# To add a release, make its folder, with commit, build.mk and the transcripts; run
# tests/release/write-files; and record. tests/run runs this file once for each such folder.
# shellcheck disable=SC2154,SC2030,SC2031 # each test has its own $pid, $countd_pid and $PATH

load helpers
load countd
load transcript

RELEASE=${CTR_RELEASE:-1.1.0}
FIXTURES=$SOURCE/tests/fixtures/release-$RELEASE
OLD=${CTR_RELEASES:-$CTR_BUILD/releases}/$RELEASE

needs_release() {
    is_git_checkout || skip "this is not a git checkout, so $RELEASE cannot be built"
    git -C "$SOURCE" cat-file -e "$(<"$FIXTURES/commit")" || skip "git has no commit of $RELEASE"
    "$SOURCE/tests/release/build" "$RELEASE" "$OLD" 3>&-
}

# old COMMAND...: runs it with the release's commands and programs in place of today's.
old() {
    PATH=$OLD/bin:$PATH "$@"
}

# on_new_library COMMAND...: for one that was linked with the release's library.
on_new_library() {
    LD_LIBRARY_PATH=$CTR_BUILD/.libs LD_BIND_NOW=1 "$@"
}

# old_cc ARGUMENT...: compiles with the release's headers, and links with its library.
old_cc() {
    $CC -I"$OLD/src/libcounter/include" "$@" -L"$OLD/lib" -lcounter -pthread \
        -Wl,--enable-new-dtags,-rpath,"$OLD/lib"
}

# answers_as_recorded NAME
answers_as_recorded() {
    transcript ${CTR_RECORD:+--record} "$FIXTURES/$1.transcript"
}

# release_answers_as_recorded NAME: this shows that the transcript is true.
release_answers_as_recorded() {
    old transcript --release ${CTR_RECORD:+--record} "$FIXTURES/$1.transcript"
}

copy_files() {
    needs_little_endian
    cp -R "$FIXTURES"/{arenas,snapshots} .
    chmod -R u+w .
}

start_countd_on_store() {
    install -m 600 "$FIXTURES/store" store
    start_countd -i 1h --store store
}

# A store that was copied after a kill may lack its last moments, and countd is free to say so.
found_no_damage() {
    run -1 grep -E 'damaged|cannot' countd.log
}

# start_scene WRITERS COUNTD: what live.transcript asks about. Each is "old" or "new". To add to the
# scene, a transcript runs a program with PATH=$WRITERS.
start_scene() {
    local writer=() daemon=()
    export WRITERS=$PATH
    [ "$1" = new ] || writer=(old) WRITERS=$OLD/bin:$PATH
    [ "$2" = new ] || daemon=(old)
    "${writer[@]}" start program web help Lookups counter Cache Hits add 1000 counter Idle Never \
        label code 200 counter HTTP Requests add 50 gauge Pool Queued set 9 \
        histogram HTTP 'Body Bytes' observe 1 observe 9000000 \
        wait observe 500 timer Clang Parse observe 2000000 counter Cache Hits add 7 \
        label code 500 counter HTTP Requests add 2 gauge Pool Queued set 4 mark 'caches on'
    export pid
    ctr-ls --json >before.json
    "${daemon[@]}" start_countd -i 100ms
    resume "$pid"
    "${writer[@]}" play program web counter Cache Hits add 20 histogram HTTP 'Body Bytes' observe 700
    eventually prints 1 arenas_of web
    run -137 "${writer[@]}" play program cron counter Job Runs add 1 crash
    sampled 2
}

# Programs.

@test "the libraries keep their names, and every symbol with its version" {
    local library
    needs_shared_library
    for library in $(cut -d ' ' -f 1 "$FIXTURES/symbols" | uniq); do
        objdump -p "$CTR_BUILD/.libs/$library" | grep -E "SONAME +$library$"
        # A symbol may come to have a newer default version, which @@ marks.
        nm -D --defined-only "$CTR_BUILD/.libs/$library" | awk -v name="$library" '{ print name, $3 }'
    done | sed s/@@/@/ | sort >exported
    [ "$(uname -m)" = x86_64 ] || local x86_only='fentry|monstartup|mcleanup'
    sed s/@@/@/ "$FIXTURES/symbols" | grep -vE "${x86_only:-^$}" | sort | prints '' comm -23 - exported
}

@test "the header keeps every macro, counting or not" {
    local flag
    for flag in -UCTR_DISABLE -DCTR_DISABLE; do
        $CC $flag -E -dM "$SOURCE/libcounter/include/libcounter.h" |
            grep -oP '^#define \K\w+' | sort >defined
        sort "$FIXTURES/macros" | prints '' comm -23 - defined
    done
}

@test "every function gives an old program what it did" {
    needs_shared_library
    needs_release
    copy_files
    old_cc -O2 -o program "$SOURCE/tests/release/every-function.c"
    ./program arenas >expected
    grep -x 'ctr_counter_get(CTR_HANDLE(hits)): 800000' expected
    contains "$(on_new_library ldd program)" "$CTR_BUILD/.libs/libcounter.so"
    on_new_library ./program arenas | diff expected -
    # With no restartable sequences, the inline update falls back on the library.
    GLIBC_TUNABLES=glibc.pthread.rseq=0 on_new_library ./program arenas | diff expected -
}

@test "every macro counts as it did, in an old program and in old source built anew" {
    local program counts=(test.{counter,gauge,histogram:sum,timer,timer:open,failed})
    needs_shared_library
    needs_release
    $CC -O2 -Wall -Wextra -Werror -I"$SOURCE/libcounter/include" -o rebuilt \
        "$OLD/src/tests/programs/macros.c" -L"$CTR_BUILD/.libs" -lcounter
    for program in "$OLD/bin/macros" ./rebuilt; do
        CTR_KEEP=1 on_new_library "$program"
        prints $'8\n5\n9\n6\n0\n1' ctr-get -a -P "${program##*/}" "${counts[@]}"
    done
}

@test "old code and new count one series at once, in one arena" {
    local code='#include <libcounter.h>
        CTR_DEFINE_COUNTER(hits, "Test", "Hits", "");
        struct ctr_counter *HANDLE(void) { return CTR_HANDLE(hits); }
        void *COUNT(void *other) {
            for (int i = 0; i < 3000000; i++) { CTR_INC(hits); ctr_counter_add(other, 1); }
            return 0;
        }'
    needs_shared_library
    needs_release
    $CC -O2 -I"$OLD/src/libcounter/include" -DHANDLE=old_handle -DCOUNT=old_count -c -o old.o -xc - <<<"$code"
    $CC -O2 -I"$SOURCE/libcounter/include" -DHANDLE=new_handle -DCOUNT=new_count -c -o new.o -xc - <<<"$code"
    $CC -o program -xc - -xnone old.o new.o -L"$CTR_BUILD/.libs" -lcounter -pthread <<END
#include <pthread.h>
void *old_handle(void), *new_handle(void), *old_count(void *), *new_count(void *);
int main(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], 0, i % 2 ? old_count : new_count, i % 2 ? new_handle() : old_handle());
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], 0);
}
END
    CTR_KEEP=1 on_new_library ./program
    prints 24000000 ctr-get -a test.hits
}

@test "its commands refuse an arena that has thread cells, and read one that has none" {
    needs_release
    [ "$(uname -m)" = x86_64 ] || skip "only on x86-64 do threads have cells"
    start counter a b repeat 10000 1
    run -2 old ctr-get -f "$CTR_DIR"/ctr.play.* a.b
    contains "$output" "needs a newer libcounter"
    stop "$pid"
    CTR_THREAD_STRIPES=0 start counter a b repeat 10000 1
    prints 10000 old ctr-get a.b
}

@test "an old program that counts its calls gets the same counts" {
    local hooks=(-finstrument-functions)
    needs_shared_library
    needs_release
    [ "$(uname -m)" != x86_64 ] || hooks=(-pg -mfentry)
    $CC -c "${hooks[@]}" -o program.o -xc - <<<'static void leaf(void) {}
        int main(void) { for (int i = 0; i < 1000; i++) leaf(); }'
    old_cc -o program program.o -lcounter-calls
    ctr-run --save before.json -- ./program
    on_new_library ctr-run --save after.json -- ./program
    prints 1000 ctr-get -f after.json 'calls.edges{caller="main",function="leaf"}'
    prints '' ctr-diff -s 'calls.*' before.json after.json
}

@test "an old program that counts its blocks gets the same counts" {
    needs_shared_library
    needs_release
    [ "$RELEASE" != 1.0.0 ] || skip "it had no libcounter-blocks"
    $CC -c -fsanitize-coverage=trace-pc -o program.o -xc - <<<'static void leaf(void) {}
        int main(void) { for (int i = 0; i < 1000; i++) leaf(); }'
    old_cc -o program program.o -lcounter-blocks
    ctr-run --save before.json -- ./program
    on_new_library ctr-run --save after.json -- ./program
    ctr-check -f after.json 'calls.blocks{function="leaf"} >= 1000'
    prints '' ctr-diff -s 'calls.blocks' before.json after.json
}

@test "ctr-trace follows a program on the old library" {
    needs_release
    prints $'spans.inner\nspans.inner\nspans.inner' ctr-trace -o name -- "$OLD/bin/spans" burst 3
}

# Options.

@test "every option is still there, with its letter, and takes a value if it did" {
    local command
    cut -d ' ' -f 1 "$FIXTURES/options" | uniq | while read -r command; do
        "$SOURCE/tests/release/list-options" "$command"
    done | sort >today
    # An option that had no letter may have gained one.
    awk '{ print; $3 = "-"; print }' today | sort -u >allowed
    sort "$FIXTURES/options" | prints '' comm -23 - allowed
}

# Files, and what is printed.

@test "its arenas and snapshots open whole, and piped text and JSON are the same" {
    copy_files
    answers_as_recorded files
}

@test "its store opens whole, and again after countd was killed or stopped" {
    local signal
    start_countd_on_store
    for signal in KILL TERM; do
        answers_as_recorded store
        restart_countd "$signal" -i 1h --store store
    done
    answers_as_recorded store
    found_no_damage
}

@test "its store gives the same answers from the file, which is left as it was" {
    local first=mark:release\ 3 last=mark:release\ 6
    [ "$RELEASE" != 1.0.0 ] || first=-36500d last=now
    questions() {
        ctr-get "$@" --total cache.hits http.requests http.body_bytes:{count,sum,p50}
        ctr-get "$@" --since "$first" --until "$last" cache.hits http.body_bytes:count
        ctr-ls "$@" -w 36500d --sum -P web -o name,value
    }
    install -m 400 "$FIXTURES/store" copy
    questions -f copy >from-file
    cmp copy "$FIXTURES/store"
    start_countd_on_store
    questions | diff - from-file
    [ "$(wc -l <from-file)" -gt 10 ]
}

@test "today's commands say to restart its countd" {
    needs_release
    old start_countd
    refuses 2 'restart countd' ctr-get --total job.work
    refuses 2 'restart countd' ctr-check -w 1m 'job.work == 0'
}

@test "a store of thousands of samples opens whole, though a ring of them has wrapped" {
    needs_release
    old start_countd -i 1ms --size 64K --store store
    old start program web counter Cache Hits tick 1 300 gauge Pool Queued tick 2 -1 \
        histogram HTTP Body tick 1 5000 mark started
    # A sample takes 36 bytes at the least.
    sampled 2000
    stop "$pid"
    eventually prints 0 arenas_of web
    sampled 2
    stop "$countd_pid" KILL
    cp store copy

    old start_countd -i 1h --store copy
    ask '/v1/history?select=cache.hits' >samples
    holds -s 'length > 100' <samples
    [ "$RELEASE" != 1.0.0 ] || holds -s '.[0].series[0].value > 0' <samples
    # The last sample is this countd's own.
    local stored="sed -n 1,$(($(wc -l <samples) - 1))p"
    cat >wrapped.transcript <<END
$ ctr-get --total cache.hits http.body:{count,sum,min,max}
$ ctr-get -w 1h cache.hits http.body:{count,sum}
$ ctr-get --history cache.hits pool.queued http.body:{count,sum,p99} | $stored
$ ask '/v1/history?select=cache.hits' | $stored
$ ask '/v1/totals?program=web' # varies: time
END
    old transcript --release --record wrapped.transcript
    stop "$countd_pid"

    start_countd -i 1h --store store
    transcript wrapped.transcript
    found_no_damage
}

@test "an upgrade of countd counts each process once, be it live, counted or waiting" {
    needs_release
    old start_countd -i 20ms
    old play counter job work add 1 mark first
    CTR_KEEP=1 old play counter job work add 10
    run -137 old play counter job work add 100 crash
    old start counter job work add 1000 gauge job queued set 7 mark second \
        wait counter job work add 10000 mark third
    prints 1111 old ctr-get --total job.work
    sampled 2
    stop "$countd_pid"
    old play counter job work add 100000
    resume "$pid"

    start_countd -i 20ms
    prints $'111111\n7' ctr-get --total job.work job.queued
    prints 11000 ctr-get --total -p "$pid" job.work
    stop "$pid"
    eventually prints 2 arenas_of play
    prints 111111 ctr-get -w 1h job.work
    ask '/v1/totals?program=play' | holds '[.marks[].text] == ["first", "second", "third"]'
    restart_countd KILL
    prints 111111 ctr-get --total job.work
    prints '' complaints
}

@test "an upgrade of countd counts a lasting arena once, whichever release adds to it" {
    needs_release
    [ "$RELEASE" != 1.0.0 ] || skip "it had no lasting arenas"
    old start_countd -i 20ms
    old ctr-put add job.runs 1
    old ctr-put set job.load 0.5
    sampled 2
    stop "$countd_pid"
    old ctr-put add job.runs 10
    ctr-put add job.runs 100

    start_countd -i 20ms
    old play program shell value job load set 3
    old ctr-put add job.runs 1000
    ctr-put add job.runs 10000
    prints $'11111\n3' ctr-get job.runs job.load
    prints $'11111\n3' ctr-get --total job.runs job.load
    restart_countd KILL
    prints 11111 ctr-get --total job.runs
}

# Running programs.

@test "today's commands and routes say of running programs what they did" {
    start_scene new new
    answers_as_recorded live
}

@test "so they do of programs on the old library" {
    needs_release
    start_scene old new
    answers_as_recorded live
}

# The records are true.

@test "the release itself gives the recorded answers about its files" {
    needs_release
    copy_files
    release_answers_as_recorded files
    old start_countd_on_store
    release_answers_as_recorded store
}

@test "the release itself gives the recorded answers about running programs" {
    needs_release
    start_scene old old
    release_answers_as_recorded live
}

@test "a lasting arena that its countd has seen goes on being counted, and only once" {
    needs_release
    # 1.0.0 reads a lasting arena only once, so that must not be while it is still empty.
    ctr-put add job.work 5
    ctr-put -P rerun add job.other 50
    old start_countd -i 20ms --store store
    sampled 2
    old play program rerun counter job other add 100
    sampled 2
    stop "$countd_pid"
    ctr-put add job.work 2
    start_countd --store store
    sampled
    ctr-put add job.work 1
    ctr-put -P rerun add job.other 10
    quietly 8 ctr-get --total job.work
    prints 160 ctr-get --total job.other
}
