#!/usr/bin/env bats
# What -f reads: arenas, snapshots and text, from files, pipes and directories.
# shellcheck disable=SC2154,SC2016 # the helpers set $pid and $stderr; jq and sh expand their own

load helpers

start_web() {
    start program web counter Cache Hits add 17 label code '2 "0\0' help $'two\twords  ü' \
        counter HTTP Requests add 5 gauge Pool Queued set -3 \
        histogram HTTP Body observe 10 observe 5000 timer Clang Parse span 1 mark 'caches on'
}

# snapshot SERIES...: a snapshot with a series on each line, from line 2.
snapshot() {
    echo '{"format": "ctr-snapshot", "version": 1, "series": ['
    printf '%s\n' "$@" | sed '$!s/$/,/'
    echo ']}'
}

counter() {
    echo "{\"program\": \"web\", \"name\": \"$1\", \"kind\": \"counter\", \"value\": $2}"
}

@test "a snapshot reads back as it was written" {
    start_web
    ctr-ls --json >saved.json
    ctr-ls --json -f saved.json | cmp - saved.json
    prints "$(<saved.json)" ctr-ls --json -f - <saved.json
    ctr-ls --json -f <(cat saved.json) | cmp - saved.json
}

@test "a snapshot reads the same after jq or an editor" {
    needs jq
    start_web
    ctr-ls --json >saved.json
    jq . saved.json >pretty
    jq -cS . saved.json >sorted
    jq --tab 'to_entries | reverse | from_entries' saved.json >reversed
    jq -a '.later = [{"series": 1e300}] | .series[].later = {"value": "x"}' saved.json >extended
    { printf '\xef\xbb\xbf\r\n' && sed 's/$/ \r/' pretty && printf '\r\n\r\n'; } >windows
    printf %s "$(cat pretty)" >unterminated
    for file in pretty sorted reversed extended windows unterminated; do
        ctr-ls --json -f $file | cmp - saved.json
    done
}

@test "whole numbers are read exactly, in any notation" {
    snapshot "$(counter a 9007199254740993)" "$(counter b 1e+17)" "$(counter c 17.0)" \
        "$(counter d 1.2345678901234568e+18)" "$(counter e -9223372036854775808)" \
        "$(counter f '"17"')" "$(counter g 1200e-2)" >numbers
    prints '9007199254740993 100000000000000000 17 1234567890123456800 -9223372036854775808 17 12' \
        xargs <<<"$(ctr-get -f numbers a b c d e f g)"
    for value in 1.5 1e-1 1e99 true '"many"' null; do
        snapshot "$(counter a 1)" "$(counter b "$value")" >wrong
        refuses 2 'wrong: line 3: "value" must be a whole number' ctr-ls -f wrong
    done
}

value() {
    echo "{\"name\": \"$1\", \"kind\": \"gauge\", \"value\": 0, \"real\": $2${3:+, $3}}"
}

@test "a value keeps nine decimals, beside a whole number for older readers" {
    snapshot "$(value a 0.75)" "$(value b -2.5)" "$(value c 1766632200.123456789)" "$(value d 7)" \
        "$(value e 1e-09)" "$(value f 0.29999999999999993)" "$(value g -4e-11)" >values
    ctr-ls -f values --json | grep -o '"value[^c]*' >actual
    diff - actual <<'END'
"value": 1, "real": 0.75, "
"value": -3, "real": -2.5, "
"value": 1766632200, "real": 1766632200.123456789, "
"value": 7, "real": 7, "
"value": 0, "real": 0.000000001, "
"value": 0, "real": 0.3, "
"value": 0, "real": 0, "
END
    contains "$(ctr-ls -f values --format prometheus)" 'b{program=""} -2.5'
    snapshot "$(value a '"0,75"')" >wrong
    refuses 2 'wrong: line 2: "real" must be a number' ctr-ls -f wrong
}

@test "of two readings of a value the newer counts, and text with decimals is a value" {
    snapshot "$(value a 0.25 '"pid": 1, "set_at": "2026-12-25T10:00:00Z"')" \
        "$(value a 0.5 '"pid": 2, "set_at": "2026-12-25T09:00:00Z"')" >values
    ctr-ls -f values --sum --json | holds '[.series[] | .real, .set_at] == [0.25, "2026-12-25T10:00:00.000000Z"]'
    printf 'web 1 a gauge -0.125\nweb 1 b gauge 3.0\n' >text
    ctr-ls -f text --json | holds '[.series[].real] == [-0.125, null]'
}

@test "the keys that only some snapshots have are read and written again" {
    cat >full <<'END'
{"format": "ctr-snapshot", "version": 1, "window": 5, "since": "2026-12-25T09:00:00.000000Z",
 "arenas": [
  {"program": "a", "lasting": true, "not_counted": 3, "live_processes": 4, "dead_processes": 5},
  {"program": "b", "ending": {"how": "killed", "code": 9}},
  {"program": "c", "ending": {"how": "succeeded"}}],
 "marks": [{"program": "a", "text": "died", "event": "death", "time": "2026-12-25T09:00:01.000000Z"}],
 "series": [
  {"program": "a", "name": "plain", "kind": "gauge", "value": 2, "stats": {"min": -1, "max": 8}},
  {"program": "b", "name": "real", "kind": "gauge", "value": 2, "real": 1.5,
   "stats": {"min": 0.25, "max": 8}, "runs": [{"value": 2, "real": 1.5}, {"value": 0, "real": 0.25}]}]}
END
    ctr-ls -f full --json | holds --slurpfile old full '. as $new | $old[0] |
        [paths(scalars) as $path | getpath($path) == ($new | getpath($path))] | length > 30 and all'
    snapshot "$(counter a 1)" | ctr-ls -f - --json >plain
    run -1 grep -E 'since|warnings|lasting|ending|_processes|not_counted|real' plain
}

@test "a sum past 64 bits survives a snapshot and text" {
    [ "$(getconf LONG_BIT)" = 64 ] || skip "sums stop at 64 bits on this machine"
    start program web counter A Big add 9223372036854775807
    start program web counter A Big add 9223372036854775807
    ctr-ls --sum --json >sum.json
    ctr-ls --sum >sum.txt
    prints 18446744073709551614 ctr-get -f sum.json a.big
    prints 18446744073709551614 ctr-get -f sum.txt a.big
}

@test "the largest buckets survive jq's rounding" {
    needs jq
    start histogram A Wide observe 4611686018427387904 observe 9223372036854775807
    ctr-ls --json >saved.json
    jq . saved.json | ctr-ls --json -f - >again.json
    same "$(grep -o '"buckets.*]' again.json)" "$(grep -o '"buckets.*]' saved.json)"
}

@test "a time may have any offset, and a space for its T" {
    local time
    for time in '2026-12-25T10:47:40+01:00' '2026-12-25 09:47:40Z' '2026-12-25 04:17:40.000-05:30'; do
        snapshot "$(counter a 1)" | sed "1s/\"series/\"time\": \"$time\", &/" >timed
        contains "$(ctr-ls -f timed --json)" '"time": "2026-12-25T09:47:40.000000Z"'
    done
    sed '1s/-05:30//' timed >zoneless
    refuses 2 'zoneless: line 1: "time" must be a time such as' ctr-ls -f zoneless
}

@test "several snapshots together have the time of the latest" {
    local hour
    for hour in 10 11; do
        snapshot "$(counter a 1)" | sed "1s/\"series/\"time\": \"2026-12-25T$hour:00:00Z\", &/" >$hour.json
    done
    contains "$(ctr-ls -f 11.json -f 10.json --json)" '"time": "2026-12-25T11:00:00.000000Z"'
}

@test "two users' totals of one program stay apart" {
    snapshot "$(counter a '1, "uid": 60001')" "$(counter a '2, "uid": 60002')" >totals
    prints 'a_total{program="web",user="60001"} 1
a_total{program="web",user="60002"} 2' grep -v '^#' <(ctr-ls -f totals --format prometheus)
}

@test "a broken snapshot names the line and the cause" {
    snapshot "$(counter a 1)" "$(counter b 2)" "$(counter c 3)" >good
    sed '3s/,$//' good >comma
    refuses 2 "comma: line 4: ',' or ']' expected" ctr-ls -f comma
    sed '3s/"kind"/"kind/' good >quote
    refuses 2 'quote: line 3: ' ctr-ls -f quote
    head -n 3 good >short
    refuses 2 'short: line 3: unexpected token near end of file' ctr-ls -f short
    sed '4s/"counter"/\nnull/; 4s/"kind"/\n&/' good >kind
    refuses 2 'kind: line 5: "kind" must be counter, gauge' ctr-ls -f kind
    sed '3s/web/w\\u0000b/' good >nul
    refuses 2 'nul: line 3: \u0000 cannot stand in a name or a text; remove it' ctr-ls -f nul
    sed '3s/"name"/"labels": {"\\u0000": "x"}, &/' good >key
    refuses 2 'key: line 3: \u0000 cannot stand' ctr-ls -f key
    sed '3s/web/w\xe9b/' good >latin
    refuses 2 'latin: line 3: a byte that is not UTF-8' ctr-ls -f latin
    sed '1i // saved on Monday' good >comment
    refuses 2 "comment: has text before the snapshot's first {" ctr-ls -f comment
    cat good good >twice
    refuses 2 'twice: line 6: a file holds one snapshot' ctr-ls -f twice
}

@test "a series of an unknown kind is left out with a warning, and the rest is read" {
    snapshot "$(counter a 1)" '{"name": "b", "kind": "meter", "value": [1.5]}' "$(counter c 3)" \
        '{"name": "d", "kind": "sketch"}' >later.json
    printf 'web 1 a counter 1\nweb 1 b meter 2\nweb 1 c counter 3\nweb 1 d sketch 4\n' >later.txt
    for file in later.json later.txt; do
        ctr-ls -f $file --json >answer 2>warning
        contains "$(<warning)" "ctr-ls: $file: left out 2 series"
        prints '[1,3]' jq -c '[.series[].value]' answer
        holds --arg text "$file: left out 2 series of an unknown kind, such as b, a 'meter'" \
            '.warnings == [{$text, incomplete: true}]' <answer
    done
}

@test "a snapshot's warnings are saved with it, and a file that fails leaves none" {
    mkdir suite
    snapshot "$(counter a 1)" | jq '.warnings = [{text: "100% \"kept\"", incomplete: false}]' >suite/1.json
    snapshot "$(counter a 1.5)" | jq '{warnings: [{text: "dropped"}]} + .' >suite/2.json
    ctr-ls -f suite --json | holds '.warnings[0] == {text: "100% \"kept\"", incomplete: false} and
        all(.warnings[]; .text != "dropped")'
}

@test "other JSON, and a newer version, are refused as what they are" {
    echo '{"name": "package"}' >other
    refuses 2 'other: JSON, but with no "format": "ctr-snapshot"' ctr-ls -f other
    echo '{"series": [{"value": []}], "format": "ctr-snapshot", "version": 2}' >newer
    refuses 2 'newer: a snapshot of version 2' ctr-ls -f newer
    echo '{"format": "ctr-snapshot", "version": 1}' >bare
    refuses 2 'bare: the snapshot has no "series"' ctr-ls -f bare
}

@test "the text of ctr-ls reads back, however it was saved" {
    start_web
    start program 'my app' counter Cache Hits add 1
    ctr-ls >plain
    ctr-ls --headings >headed
    sed 's/\t/   /g; s/^/ /; 1s/.*/\L&/' headed >spaces
    { printf '\xef\xbb\xbf' && sed 's/$/\r\n\r/' headed; } >windows
    sort -k5,5nr plain >sorted
    ctr-ls --headings -o value,kind,name,pid,program,help >reordered
    sed 's/"/""/g; s/http.requests[^\t]*/"&"/' headed >spreadsheet
    { printf 'Counters of 25 December\n\n' && cat headed; } >titled
    sed 's/"/""/g; s/[^\t]\+/"&"/g' headed >quoted
    { sed 's/\t/,/g' quoted && echo ',,,,,'; } >commas
    sed '1d; s/\t/;/g' quoted >semicolons
    for file in plain headed spaces windows sorted reordered spreadsheet titled quoted commas \
        semicolons; do
        ctr-ls -f $file | cmp - plain
    done
}

@test "text that cannot be read back names the line and the field" {
    start_web
    printf 'web 1 a counter 1\nweb 1 b counter 1,234\n' >grouped
    refuses 2 "grouped: line 2: '1,234': " ctr-ls -f grouped
    printf 'web\t1\ta\tcounter\t1 234\thelp\n' >spaced
    refuses 2 "spaced: line 1: '1 234': " ctr-ls -f spaced
    printf 'web 1 a counter 1\n\nweb 1 b' >cut.txt
    refuses 2 'cut.txt: line 3: no KIND field' ctr-ls -f cut.txt
    printf 'web,1,a,counter,1,help\nweb,1,b,counter,1,234,help\n' >grouped.csv
    refuses 2 "grouped.csv: line 2: more than 6 fields" ctr-ls -f grouped.csv
    printf 'web 1 a counter 1.000\n' >point
    refuses 2 "point: line 1: '1.000': ambiguous" ctr-ls -f point
    printf 'web 1 a counter 1.5\n' >fraction
    refuses 2 "fraction: line 1: '1.5': not a whole number" ctr-ls -f fraction
    printf 'NAME\tKIND\tVALUE\tPID\na\tcounter\t\t41\n' >gap
    refuses 2 'gap: line 2: a field is empty' ctr-ls -f gap
    printf 'web 1 a gauge 1.23457E+17\n' >rounded
    refuses 2 "rounded: line 1: '1.23457E+17': a spreadsheet has rounded this" ctr-ls -f rounded
    printf 'web 1 a\nweb 1 b counter 1\n' >first
    refuses 2 'first: line 1: no KIND field' ctr-ls -f first
    ctr-ls clang.parse:p99 >statistic
    refuses 2 'a statistic cannot be read back' ctr-ls -f statistic
    ctr-ls | iconv -t UTF-16 >wide
    refuses 2 'wide: is UTF-16; text must be saved as UTF-8' ctr-ls -f wide
}

@test "an arena is read from a copy, from stdin and through a pipe" {
    CTR_SIZE=8M start_web
    cp "$CTR_DIR"/ctr.* copy
    prints 17 ctr-get -f copy cache.hits
    prints 17 ctr-get -f - cache.hits <copy
    prints 5000 ctr-get -f <(cat copy) http.body:max
}

@test "a directory's strangers are passed over in silence" {
    start_web
    ctr-ls >expected
    ctr-ls --json >"$CTR_DIR/old.json~"
    ctr-ls --json >"$CTR_DIR/.hidden.json"
    cd "$CTR_DIR"
    mkfifo fifo
    mkdir folder
    ln -s fifo link
    ln -s nowhere dangling
    head -c 5000 /dev/urandom | sed '1s/^/x/' >noise
    truncate -s 2G huge
    touch empty
    echo 'Some notes on a counter' >README
    echo '{"theirs": true}' >settings
    run -0 timeout 20 ctr-ls -f .
    same "$output" "$(cat "$BATS_TEST_TMPDIR/expected")"
}

@test "countd's socket and store are passed over" {
    start_web
    start_countd
    run -0 ctr-get -f "$CTR_DIR" cache.hits
    same "$output" 17
}

@test "a bad file among good ones is a warning, and adds nothing" {
    mkdir suite
    snapshot "$(counter a 1)" >suite/1.json
    snapshot "$(counter a 10)" "$(counter b x)" >suite/2.json
    snapshot "$(counter a 100)" >suite/3.json
    touch suite/4.json
    mkfifo suite/ctr.web.1.abcd
    run -0 --separate-stderr timeout 20 ctr-get -f suite a
    same "$output" 101
    contains "$stderr" 'suite/2.json: line 3'
    contains "$stderr" 'suite/4.json: is empty'
    contains "$stderr" 'suite/ctr.web.1.abcd: '
    rm suite/[13].json
    refuses 2 'suite: holds nothing that could be read: 2.json: line 3' ctr-ls -f suite
}

@test "an input past the limit is refused, in little memory" {
    skip_if_sanitized "address space cannot be capped"
    echo '{' >huge
    truncate -s 513M huge
    refuses 2 'huge: larger than the limit of 512 MiB' sh -c 'ulimit -v 262144; ctr-ls -f huge'
    refuses 2 '-: larger than the limit of 512 MiB' \
        sh -c 'ulimit -v 262144; cat huge 2>/dev/null | ctr-ls -f -'
    refuses 2 '/dev/zero: not an arena' ctr-ls -f /dev/zero
}

@test "a long pipe waits in a file, not in memory" {
    mkdir spool
    export TMPDIR=$PWD/spool
    start counter Cache Hits add 5
    ctr-ls --json >small.json
    { cat small.json && head -c 40M /dev/zero | tr '\0' ' '; } >long.json
    same "$(ctr-get -f - cache.hits < <(cat long.json))" 5
    refuses 2 'larger than the limit' sh -c \
        '{ echo {; cat /dev/zero; } 2>/dev/null | ctr-run --save run.json ctr-ls -f -'
    (($(ctr-get -f run.json run.peak_memory) < 200 << 20))
    same "$(ls -A spool)" ''
    rmdir spool
    refuses 2 "cannot hold it in $TMPDIR" sh -c 'cat long.json 2>/dev/null | ctr-ls -f -'
    same "$(ctr-get -f - cache.hits < <(cat small.json))" 5
}

@test "a large snapshot is read without a tree of it" {
    skip_if_sanitized "address space cannot be capped"
    start many 100000
    ctr-ls --json >large.json
    prints 99999 sh -c 'ulimit -v 100000; ctr-get -f large.json many.c99999'
}

@test "a snapshot of version 1 reads whole" {
    local file=$SOURCE/tests/fixtures/snapshot-v1.json
    prints $'17\n5\n-3\n5010\n2000' ctr-get -f "$file" cache.hits 'http.requests{code=200}' \
        pool.queued http.body:sum clang.parse:last
    # Later releases may add keys.
    ctr-ls -f "$file" -j | holds --slurpfile old "$file" '. as $new | $old[0] |
        [paths(type != "object" and type != "array") as $path |
            getpath($path) == ($new | getpath($path))] | length > 200 and all'
}

@test "a total of several processes has no size" {
    start_web
    same "$(ctr-ls --sum -j | jq -c '.arenas[] | [.size, .stripes, .series]')" '[null,null,null]'
}
