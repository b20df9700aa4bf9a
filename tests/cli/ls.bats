#!/usr/bin/env bats
# ctr-ls, and through it the options, selectors and formats that the commands share.
# shellcheck disable=SC2154

load helpers

start_web() {
    start program web help 'Lookups served' counter Cache Hits add 1200 counter Cache Misses add 30 \
        label code 200 counter HTTP Requests add 17 label code 500 counter HTTP Requests add 2 \
        gauge ThreadPool 'Queued Tasks' set -3 "$@"
}

names() {
    ctr-ls -o name "$@" | paste -sd ' '
}

on_terminal() {
    TERM=xterm script -qec "$*" /dev/null </dev/null | tr -d '\r'
}

@test "a pipe gets a row of six fields for each series, in order" {
    start_web
    prints "$(printf 'web\t%s\t%s\t%s\t%s\t%s\n' \
        "$pid" cache.hits counter 1200 'Lookups served' \
        "$pid" cache.misses counter 30 - \
        "$pid" 'http.requests{code="200"}' counter 17 - \
        "$pid" 'http.requests{code="500"}' counter 2 - \
        "$pid" threadpool.queued_tasks gauge -3 -)" ctr-ls
    same "$(ctr-ls | sort -k5,5nr | head | cut -f5 | xargs)" '1200 30 17 2 -3'
}

@test "--json is a snapshot" {
    start_web
    same "$(ctr-ls -j | jq '.series[].value' | xargs)" '1200 30 17 2 -3'
    same "$(ctr-ls -j | jq -c '[.format, .version, .arenas[0].state, .arenas[0].pid]')" \
        "[\"ctr-snapshot\",1,\"live\",$pid]"
    same "$(ctr-ls -j | jq -c '.series[2] | [.program, .name, .labels, .kind, .category]')" \
        '["web","http.requests",{"code":"200"},"counter","HTTP"]'
}

@test "a terminal gets headings, units and colour, unless NO_COLOR is set" {
    start_web timer Clang Parse observe 1500000
    contains "$(on_terminal ctr-ls)" $'\e[36mcache.hits'
    run -0 on_terminal NO_COLOR=1 ctr-ls
    [[ $output != *$'\e'* ]]
    [[ ${lines[0]} =~ ^PROGRAM\ +PID\ +NAME\ +KIND\ +VALUE\ +P50\ +P99\ +MAX\ +HELP$ ]]
    contains "${lines[1]}" '  1,200  '
    contains "${lines[3]}" '1.5ms  1.5ms  1.5ms'
    same "$(on_terminal ctr-ls --no-headings -o value cache.misses)" 30
}

@test "a table lines up wide characters" {
    start label city 東京 counter A B label city Zürich counter A B
    prints 'NAME                VALUE
a.b{city="Zürich"}      0
a.b{city="東京"}        0' ctr-ls --format table -o name,value
}

@test "selectors are folded globs with a subset of labels" {
    start_web counter HTTP Requests
    same "$(names 'Cache.*')" 'cache.hits cache.misses'
    same "$(names 'ThreadPool.Queued Tasks')" threadpool.queued_tasks
    same "$(names 'cache.[!a-h]*')" cache.misses
    same "$(names 'http.requests{ code = 500 }')" 'http.requests{code="500"}'
    same "$(names '{code="200"}')" 'http.requests{code="200"}'
    same "$(names 'http.requests{}')" http.requests
    same "$(names -l 'code=5*')" 'http.requests{code="500"}'
    same "$(names --exclude 'http.*' --exclude '*.hits')" 'cache.misses threadpool.queued_tasks'
}

@test "a selector's statistic is the row's value" {
    start histogram Body Bytes observe 3 observe 9
    prints $'body.bytes:max\t9\nbody.bytes\t2' ctr-ls -o name,value body.bytes:max 'body.*'
}

@test "-o, --sort and --headings choose columns and order" {
    start_web
    prints $'VALUE\tTITLE\n1200\tHits' ctr-ls --headings -o VALUE,title cache.hits
    same "$(ctr-ls -o +state cache.hits | cut -f6,7)" $'Lookups\\x20served\tlive'
    same "$(ctr-ls --format table -o +help,state cache.hits | sed -n 1p | xargs)" \
        'PROGRAM PID NAME KIND VALUE HELP STATE'
    same "$(ctr-ls --sort value -o value | xargs)" '1200 30 17 2 -3'
    same "$(ctr-ls --sort -value -j | jq '.series[].value' | xargs)" '-3 2 17 30 1200'
    same "$(names --sort -name 'cache.*')" 'cache.misses cache.hits'
}

@test "--sum merges processes by program, and -p and -P pick them" {
    start program web counter Cache Hits add 1
    start program db counter Cache Hits add 10
    start program web counter Cache Hits add 100
    prints $'db\t-\t10\nweb\t-\t101' ctr-ls --sum -o program,pid,value
    prints 100 ctr-ls -p "$pid" -p "$pid" -o value
    prints 10 ctr-ls -P 'd*' -o value
}

@test "a killed program is listed by -p, -a and --arenas alone" {
    start_web
    stop "$pid" KILL
    refuses 1 'web has ended, and -a includes it' ctr-ls
    prints $'dead\t1200' ctr-ls -p "$pid" -o state,value cache.hits
    prints 1200 ctr-ls -a -o value cache.hits
    prints "web	$pid	dead	$(id -un)	5	0" ctr-ls --arenas -o program,pid,state,user,series,unpublished
    same "$(ctr-ls --arenas -j | jq -c '[.arenas[].state, .series]')" '["dead",[]]'
}

@test "what was not published is reported with its cause" {
    start counter A B gauge A B
    run -0 --separate-stderr ctr-ls -o name
    same "$output" a.b
    contains "$stderr" '1 series not published, first a.b: the name is taken by another kind'
}

@test "any text stays text, and NAME selects its own series" {
    nasty=$'a-b "q" \'s\' \\x41 \\ \t\n\e[31m\x7f\xc2\x9b ü \xff {}=,:*'
    start program "$nasty" help "$nasty" label "$nasty" "$nasty" counter "$nasty" "$nasty" add 7 \
        label "$nasty" other counter "$nasty" "$nasty" add 1 help - counter Plain One add 5
    ctr-ls >listing
    same "$(awk '{print $5}' listing | sort | xargs)" '1 5 7'
    while read -r _ _ name _ value _; do
        prints "$value" ctr-get "$name"
    done <listing
    for format in tsv table json prometheus; do
        ctr-ls --format "$format" | iconv -f UTF-8 -t UTF-8 >text
        [ "$format" = prometheus ] || run -1 env LC_ALL=C grep -qP '\x1b|\x7f|\xc2\x9b' text
    done
    same "$(ctr-ls -j | jq -j '.series[0].help')" "${nasty/$'\xff'/\\xff}"
    ctr-ls -j >snapshot
    ctr-ls -f snapshot | cmp - listing
    ctr-ls -f listing | cmp - listing
}

@test "values at the ends of 64 bits, and sums past them, are exact" {
    for _ in 1 2; do
        start program big counter A Top add 9223372036854775807 \
            gauge A Bottom set -9223372036854775808
    done
    prints $'-9223372036854775808\n9223372036854775807' ctr-ls -p "$pid" -o value
    prints $'-18446744073709551616\n18446744073709551614' ctr-ls --sum -o value
    ctr-ls --sum -j >snapshot
    contains "$(cat snapshot)" '"value": 18446744073709551614,'
    prints 18446744073709551614 ctr-get -f snapshot a.top
}

@test "a closed pipe is quiet, and a full disk is an error" {
    start many 20000
    same "$({ ctr-ls | head -1 | cut -f3; } 2>&1)" many.c0
    same "$({ trap '' PIPE && ctr-ls | head -1 | cut -f3; } 2>&1)" many.c0
    for command in ctr-ls 'ctr-ls -j' 'ctr-get many.c1' 'ctr-ls --help'; do
        refuses 2 'No space left on device' sh -c "$command >/dev/full"
    done
}

@test "the output is the same with no environment, and with decimal commas" {
    needs localedef
    localedef -i de_DE -f UTF-8 "$PWD/de_DE.UTF-8" || skip "the locale's source is not installed"
    german=(env LOCPATH="$PWD" LC_ALL=de_DE.UTF-8)
    prints 0,5 "${german[@]}" printf %.1f 0,5
    start_web timer Clang Parse observe 1500000
    for format in tsv table prometheus; do
        expected=$(ctr-ls --format "$format")
        prints "$expected" "${german[@]}" ctr-ls --format "$format"
        prints "$expected" env -i CTR_DIR="$CTR_DIR" "$CTR_BUILD/ctr-ls" --format "$format"
    done
}

@test "--histogram shows the rare value" {
    start program web timer Clang Parse observe 1000 observe 1000 observe 1000 observe 2000000
    run -0 ctr-ls --histogram
    same "${lines[0]}" "web $pid clang.parse  count 4  min 1us  p50 1.01us  p99 2ms  max 2ms"
    [[ ${lines[1]} =~ ^\ +992ns\ -\ 1.02us\ +3\ +75.00%\ \#{34}$ ]]
    [[ ${lines[2]} =~ ^\ +:$ ]]
    [[ ${lines[3]} =~ ^\ +1.97ms\ -\ 2.03ms\ +1\ +25.00%\ \#{12}$ ]]
}

@test "nothing matching is exit 1, with what might have been meant" {
    refuses 1 "no arena in $CTR_DIR" ctr-ls
    start_web
    refuses 1 'did you mean cache.hits?' ctr-ls cahce.hits
    refuses 1 'did you mean cache.misses?' ctr-ls misses
    refuses 1 'so far its code has only been 200, 500; in ctr-get -x' ctr-ls 'http.requests{code=404}'
    refuses 1 "it has no label 'status': it has code" ctr-ls 'http.requests{status=404}'
    refuses 1 "-P leaves out the program 'web'" ctr-ls -P wbe
    refuses 1 "did you mean 'cache.*'?" ctr-ls cache
    refuses 1 '--exclude leaves out cache.hits' ctr-ls --exclude 'c*' cache.hits
    refuses 1 'there is http.requests{code="200"}' ctr-ls -l code=404
    refuses 1 'no series' ctr-ls --arenas -l code=404
    refuses 2 'there are PROGRAM PID STATE' ctr-ls --arenas -o name
    refuses 1 'cache.hits is a counter, and has no p99' ctr-ls cache.hits:p99
    refuses 1 'writes to no arena' ctr-ls -p $$
    refuses 0 "no series matches 'zzz'" ctr-ls cache.hits zzz
}

@test "a mistake is one line that names it, and exit 2" {
    start_web
    refuses 2 'say -p 16788' ctr-ls 16788
    refuses 2 'say -P web' ctr-ls web
    refuses 2 "unknown option '--frob'" ctr-ls --frob
    refuses 2 "unknown option '-Z'" ctr-ls -Z
    refuses 2 "ambiguous option '--f'" ctr-ls --f
    refuses 2 '--pid needs a value' ctr-ls -p
    refuses 2 "-p '12x': not a process id" ctr-ls -p 12x
    refuses 2 '-p 2147483647: no such process' ctr-ls -p 2147483647
    refuses 2 "--window '5x': not a duration" ctr-ls --window 5x
    refuses 2 "-w '0': must be above zero" ctr-ls -w 0
    refuses 2 'expected table, tsv, json or prometheus' ctr-ls --format xml
    refuses 2 "unknown column 'colour'" ctr-ls -o name,colour
    refuses 2 "-l 'code': expected KEY=GLOB" ctr-ls -l code
    refuses 2 "selector 'a{b=\"c': a quote is not closed" ctr-ls 'a{b="c'
    refuses 2 "no statistic 'avg'" ctr-ls a:avg
    refuses 2 'missing.json: no such file' ctr-ls -f missing.json
    refuses 2 'exclude each other' ctr-ls --daemon --direct
    refuses 2 "'a\x1b\x0a{'" ctr-ls $'a\e\n{'
    refuses 2 '255 bytes at most' ctr-ls "$(printf 'a%.0s' {1..256})"
    refuses 2 'nowhere: no such file' env CTR_DIR=nowhere ctr-ls
}

@test "WRITER is a live pid, when the process that made the arena has gone" {
    start counter A B
    prints "$pid"$'\t'"$pid" ctr-ls -o pid,writer
    stop "$pid"
    start_indirectly play counter A B fork wait
    stop "$pid" KILL
    start_countd
    eventually ctr-get --total a.b
    prints "$pid"$'\t'"$player" ctr-ls -o pid,writer a.b
    prints "$player" ctr-ls --arenas -o writer a.b
}
