#!/usr/bin/env bats
# ctr-diff: what it compares, and how it prints that. Limits are in limits.bats.
# shellcheck disable=SC2154 # the helpers set $pid and $stderr

load helpers

# rows ARGUMENT...: ctr-diff's rows, with single spaces between their fields.
rows() {
    ctr-diff "$@" | tr '\t' ' '
}

two_files() {
    printf 'web 1 %s\n' 'gone counter 5' 'same counter 7' 'up counter 200' 'zero counter 0' \
        'level gauge -10' >before
    printf 'web 2 %s\n' 'new counter 4' 'same counter 7' 'up counter 250' 'zero counter 3' \
        'level gauge -5' >after
}

@test "rows show what rose, fell, appeared and vanished" {
    two_files
    prints 'web gone 5 - -5 -100
web level -10 -5 5 50
web new - 4 4 -
web up 200 250 50 25
web zero 0 3 3 -' rows before after
    prints '' ctr-diff before before
    prints 'web same 7 7 0 0' rows --unchanged -s same before after
}

@test "rows are chosen, ordered and headed as in the other commands" {
    two_files
    prints $'NAME DELTA\nup 50\nlevel 5\nnew 4' \
        rows --headings -o name,delta --sort delta --exclude gone --exclude 'z*' before after
    refuses 0 'no series on either side' ctr-diff -P other before after
    prints 'web up 200 250 50 25' rows -s UP before -f - <after
    run -0 --separate-stderr ctr-diff -s levle before after
    same "$stderr" "ctr-diff: 'levle' matches no series: did you mean level?"
}

@test "text and a snapshot compare against now" {
    start program web counter Cache Hits add 10 wait add 5 label code 500 counter HTTP Requests add 1
    ctr-ls >a
    ctr-ls --json >a.json
    resume "$pid"
    for file in a a.json; do
        run -0 rows $file
        same "$output" $'web cache.hits 10 15 5 50\nweb http.requests{code="500"} - 1 1 -'
    done
}

@test "an empty listing is a start from nothing" {
    ctr-ls >a || true
    start program web counter Cache Hits add 10
    run -0 --separate-stderr rows a
    same "$output" 'web cache.hits - 10 10 -'
    contains "$stderr" 'a: is empty'
}

@test "processes are added up, unless -p picks one" {
    start program web counter Cache Hits add 100
    start program other counter Cache Hits add 1
    start program web counter Cache Hits add 10 wait add 5
    ctr-ls --json >a
    resume "$pid"
    run -0 rows a
    same "$output" 'web cache.hits 110 115 5 4.545'
    run -0 rows -p "$pid" a
    same "$output" 'web cache.hits 10 15 5 50'
}

@test "a statistic compares as its own row" {
    start program web histogram HTTP Body observe 10 wait observe 30
    ctr-ls --json >a
    resume "$pid"
    prints $'web http.body:max 10 30 20 200\nweb http.body 1 2 1 100' \
        rows -s http.body:max -s 'http.*' -s http.body a
}

@test "a restart is a warning against now, and an error under a limit" {
    start program web counter Cache Hits add 10
    ctr-ls >text
    ctr-ls --json >json
    ctr-ls --sum --json >sum
    stop "$pid"
    refuses 2 'web has ended since BEFORE' ctr-diff --limit 'cache.hits<=+5' json
    sleep 0.06 # a sum shows a restart only by the time of the new start
    start program web counter Cache Hits add 12
    for file in text json sum; do
        run -0 --separate-stderr rows $file
        same "$output" 'web cache.hits 10 12 2 20'
        same "$stderr" 'ctr-diff: web has restarted, or lost a process, since BEFORE'
        refuses 2 'web has restarted' ctr-diff --limit 'cache.hits<=+5' $file
    done
    ctr-ls --json >later
    run -0 --separate-stderr ctr-diff --limit 'cache.hits<=+5' json later
    same "$stderr" ''
}

@test "a lasting arena compares against now, and has restarted only once it has been removed" {
    ctr-put add files 2
    ctr-put set load 0.5
    ctr-ls >text
    ctr-ls --json >json
    ctr-put add files 1
    ctr-put set load 0.25
    for file in text json; do
        run -0 rows --limit 'files<=+1' --limit 'load>=-0.25' $file
        same "$output" $'shell files 2 3 1 50\nshell load 0.5 0.25 -0.25 -50'
    done
    ctr-rm -P shell >/dev/null
    ctr-put add files 7
    refuses 2 'shell has restarted' ctr-diff --limit 'files<=+9' json
    # Its start tells, however soon after the snapshot that was.
    jq '.time = "2200-01-01T00:00:00Z"' json >later
    refuses 2 'shell has restarted' ctr-diff --limit 'files<=+9' later
}

@test "a process that joins is no restart" {
    start program web counter Cache Hits add 10
    ctr-ls --json >a
    start program web counter Cache Hits add 2
    run -0 rows --limit 'cache.hits<=+5' a
    same "$output" 'web cache.hits 10 12 2 20'
}

@test "marks of the interval are shown, and never among tsv rows" {
    needs jq
    start program web counter Cache Hits mark early wait add 1 mark 'caches on'
    ctr-ls --json >a
    cp "$CTR_DIR"/ctr.* arena
    resume "$pid"
    for file in a arena; do
        run -0 --separate-stderr rows $file
        same "$output" 'web cache.hits 0 1 1 -'
        [[ $stderr == 'ctr-diff: mark: '*'Z web: caches on' && $stderr != *early* ]]
    done
    contains "$(ctr-diff --format table a)" 'Z web: caches on'
    contains "$(ctr-diff --format markdown a)" 'Z web: caches on'
    prints 'caches on' jq -r '.marks[].text' <(ctr-diff --json a)
}

@test "several files, or a directory, make one side" {
    mkdir base new
    echo 'one 1 n counter 10' >base/1.tsv
    echo 'two 1 n counter 20' >base/2.tsv
    echo 'one 1 n counter 11' >new/1.tsv
    echo 'two 1 n counter 25' >new/2.tsv
    expected=$'one n 10 11 1 10\ntwo n 20 25 5 25'
    prints "$expected" rows base new
    prints "$expected" rows base/* --to new/* --no-headings
    refuses 2 '4 files: put --to between' ctr-diff base/* new/*
    refuses 2 '--to needs at least one file' ctr-diff base/* --to
}

@test "a window comes from countd, and spans a restart" {
    start program web counter Cache Hits add 10
    start_countd -i 50ms
    eventually prints 10 rows -w 1h --unchanged -o before -s cache.hits
    stop "$pid"
    start program web counter Cache Hits add 3 mark again
    counted() { [ "$(rows -w 1h -s cache.hits)" = 'web cache.hits 10 13 3 30' ]; }
    eventually counted
    run -1 --separate-stderr ctr-diff -w 1h --limit 'cache.hits<=+2'
    contains "$stderr" 'history covers only'
    contains "$stderr" 'web: again'
}

@test "a bound on a total is not mistaken for one on the window" {
    start program web timer Clang Parse observe 1000
    refuses 0 "on the whole lifetime of clang.parse: for the range alone, use ctr-check, or give" \
        ctr-diff -w 10ms --direct --limit 'clang.parse<=5'
    run -0 ctr-diff -w 10ms --direct --limit 'clang.parse:sum<=+2ms' --limit 'clang.parse:open==0'
    same "$output" ''
}

@test "a range comes from countd too" {
    start program web counter Cache Hits add 10 wait add 3
    start_countd -i 50ms
    eventually prints 10 rows -w 1h --unchanged -o before -s cache.hits
    since=@$EPOCHREALTIME
    resume "$pid"
    eventually prints 'web cache.hits 10 13 3 30' rows --since "${since/,/.}" -s cache.hits
    refuses 2 'takes no file' ctr-diff --since -1m before
}

@test "series are chosen by kind, grouped and derived as in the other commands" {
    listing() {
        printf 'web 1 %s\n' "req{code=\"200\",route=\"a\"} counter $1" "level gauge $1" \
            "req{code=\"500\",route=\"a\"} counter $2"
    }
    listing 90 10 >before
    listing 150 50 >after
    prints 'web req{route="a"} 100 200 100 100' rows --kind counter --by route before after
    run -1 --separate-stderr rows -x 'errors = req{code~"5*"} / req' -s errors \
        --limit 'errors<=+0.1' before after
    same "$output" 'web errors 0.1 0.25 0.15 150'
    refuses 2 'have no rate()' ctr-diff -x 'rate(req)' before after
    refuses 2 'absent' ctr-diff -x 'req / absent' before after
}

@test "with no countd, a window names both ways out, and --direct waits" {
    start program web counter Cache Hits tick 1 1
    refuses 2 'start it, or add --direct' ctr-diff -w 1m
    rose() { [ "$(ctr-diff -w 100ms --direct -o delta)" -gt 0 ]; }
    eventually rose
}

@test "JSON holds the rows, with null for what is not there" {
    needs jq
    two_files
    ctr-diff --json before after >diff.json
    prints '["gone",5,null,-5,-100] ["new",null,4,4,null] ["up",200,250,50,25]' xargs -d '\n' \
        <<<"$(jq -c '.changes[0,2,3] | [.name, .before, .after, .delta, .percent]' diff.json)"
}

@test "a table has headings, signs and units" {
    two_files
    prints 'PROGRAM  NAME  BEFORE  AFTER  DELTA  PERCENT
web      up       200    250    +50     +25%' ctr-diff --format table -s up before after
    prints 'Nothing changed.' ctr-diff --format table before before
}

@test "a mistake gets one line and exit 2" {
    two_files
    refuses 2 'nothing to compare' ctr-diff
    refuses 2 'absent: no such file' ctr-diff before absent
    refuses 2 'takes no file' ctr-diff -w 1m before
    refuses 2 "-s 'up{'" ctr-diff -s 'up{' before after
    refuses 2 'give --limit' ctr-diff --format junit before after
    refuses 2 'cannot write' sh -c 'ctr-diff before after >/dev/full'
}
