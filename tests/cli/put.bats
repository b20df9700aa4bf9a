#!/usr/bin/env bats
# ctr-put, and the lasting arena that its calls share.
# shellcheck disable=SC2154,SC2016 # the helpers set $pid, and bats $stderr; inner shells expand

load helpers

listing() {
    ctr-ls -o "$1" | tr '\t' ' '
}

@test "each verb makes its kind, in one arena that is live with no process" {
    ctr-put -d 'Files copied' add 'Files.Copied{disk="a b"}'
    ctr-put add 'files.copied{disk="a b"}' 2KiB
    ctr-put set room.temperature -3.25
    ctr-put observe file.bytes 4096
    ctr-put observe db.query 12ms
    ctr-put mark deploy 1.4.2
    prints 'shell db.query timer 1
shell file.bytes histogram 1
shell files.copied{disk="a\x20b"} counter 2049
shell room.temperature gauge -3.25' listing PROGRAM,NAME,KIND,VALUE
    prints $'12000000\n12000000\n4096' ctr-get db.query:{sum,last} file.bytes:max
    ctr-ls -j | holds '.marks[0].text == "deploy 1.4.2" and .series[2].help == "Files copied" and
        (.arenas | length == 1 and .[0].lasting and .[0].state == "live")'
}

@test "the program is named by -P, else by CTR_PROGRAM, and shares its values with C" {
    CTR_PROGRAM=job ctr-put -P a/b add a.b
    CTR_PROGRAM=job ctr-put -P a_b add a.b 2
    CTR_PROGRAM=job ctr-put set a.v 1
    play program job value a v add 6
    prints $'a/b a.b 1\na_b a.b 2\njob a.v 7' listing PROGRAM,NAME,VALUE
}

@test "a value keeps what fits of any number that a script may print" {
    local each
    for each in 1766632200.123456789 9223372036854775807 -9223372036854775808 1e+06=1000000 \
        3.33333e-05=0.000033333 .5=0.5 -.25=-0.25 +7=7 ' 8=8' 12345678901.123456789=12345678901.12345678; do
        ctr-put set a.v "${each%=*}"
        prints "${each#*=}" ctr-get a.v
    done
}

@test "mistakes are named, and count nothing" {
    refuses 2 "expected add, set" ctr-put inc a.b
    refuses 2 "a series must follow" ctr-put add
    refuses 2 "a number must follow" ctr-put set a.b
    refuses 2 "'': expected a number" ctr-put set a.b ''
    refuses 2 "'0,5': expected a number" ctr-put set a.b 0,5
    refuses 2 "too large" ctr-put set a.b 1e19
    refuses 2 "too large" ctr-put add a.b 9223372036854775808
    refuses 2 "only rises" ctr-put add a.b -1
    refuses 2 "a whole number" ctr-put add a.b 1.5
    refuses 2 "such as 12ms or 0.25s" ctr-put observe a.b 0.25
    refuses 2 "expected one series" ctr-put add 'a.*'
    refuses 2 "expected one series" ctr-put add 'a.b{c~"d*"}'
    refuses 2 "options go before" ctr-put add a.b -P web
    refuses 2 "some text" ctr-put mark
    same "$(ls -A "$CTR_DIR")" ""
    CTR_DIR=missing refuses 2 "in missing: No such file" ctr-put add a.b
    CTR_DIR='' ctr-put add a.b
    ctr-put add a.b
    refuses 2 "not for a value" ctr-put set a.b 1
    refuses 2 "255 bytes" ctr-put add "a.c{d=$(printf %0256d 0)}"
    prints "a.b 1" eval 'ctr-ls -o NAME,VALUE 2>&1 | xargs'
}

@test "a full arena is an error, and readers are told" {
    run -2 --separate-stderr env CTR_SIZE=8K ctr-put - < <(seq -f 'add a.b{n=%g}' 200)
    contains "$stderr" "is full"
    local refused=${#stderr_lines[@]}
    run -0 --separate-stderr ctr-get a.b
    same "$output" $((200 - refused))
    contains "$stderr" "not published"
}

@test "time passes the command's input, output and status through" {
    prints hello ctr-put time job.time -- cat <<<hello
    run -3 ctr-put time job.time sh -c 'sleep 0.05; exit 3'
    run -143 ctr-put time job.time -- sh -c 'kill $$'
    prints 3 ctr-get job.time
    (($(ctr-get job.time:max) >= 50000000))
    run -127 ctr-put time job.time -- no-such-command
    refuses 125 "a command must follow" ctr-put time job.time --
    CTR_DIR=missing run -125 ctr-put time job.time -- touch ran
    [ -e ran ]
}

@test "a bad line is reported with its number, and the other lines count" {
    {
        printf 'add a.b\nadd a.b many\nfrob a.b\nadd a.b 2\nset a.b 1\ntime a.t true\nadd a.b \0\n'
        printf 'add a.b %070000d\nadd a.b{c="d 4\nadd a.b 4' 1
    } >lines
    run -2 --separate-stderr ctr-put - <lines
    same "$(grep -o 'line [0-9]*:' <<<"$stderr" | xargs)" \
        "line 2: line 3: line 5: line 6: line 7: line 8: line 9:"
    contains "$stderr" "line 2: 'many': expected a whole number"
    prints 7 ctr-get a.b
}

@test "lines read the same however they were saved or quoted" {
    printf '\xef\xbb\xbf%s\r\n' '# a comment' '' "  ADD	'a.b{c=\"d }e\"}'   2  " \
        'add a.b{ c = "d }e" }' 'observe a.t 12 ms' "mark 'it works'" >lines
    ctr-put - <lines
    prints $'3\n12000000' ctr-get 'a.b{c="d }e"}' a.t:sum
    ctr-ls -j | holds '.marks[0].text == "it works"'
}

@test "a line may end in a bare CR or in a comment, and have no-break spaces" {
    printf '%b' 'add a.b\radd a.b 2 # two {more}\r\n\xc2\xa0add\xc2\xa0a.b\xc2\xa04\xc2\xa0#\r\r' \
        'add a.b{c="\xc2\xa0 #"} 8\nadd c#.d\rmark\xc2\xa0fix #\xc2\xa01\rset a.v 0,75' >lines
    refuses 2 "line 8: '0,75': expected a number with no comma" ctr-put - <lines
    prints $'15\n8\n1' ctr-get a.b 'a.b{c="\xc2\xa0 #"}' c.d
    ctr-ls -j | holds '.marks[0].text == "fix #\u00a01"'
}

@test "a line counts as soon as it arrives" {
    mkfifo pipe
    spawn sh -c 'exec ctr-put - <pipe'
    exec 5>pipe
    echo 'add a.b 2' >&5
    eventually prints 2 ctr-get a.b
    exec 5>&-
}

@test "of 10,000 calls, some killed, with countd started halfway, each that returned 0 counts once" {
    local calls=10000
    ! is_sanitized || calls=400 # each is ten times slower
    putters 0 $((calls / 2)) >succeeded
    start_countd -i 50ms
    putters $((calls / 2)) $calls >>succeeded
    (($(wc -l <succeeded) < calls))
    sort succeeded | uniq -c | awk '{ print $2 "\t" $1 }' | sort >expected
    ctr-ls --direct -o NAME,VALUE | sort >actual
    prints "" comm -23 expected actual
    prints "" awk '/doomed/ && $2 > 1' actual
    # On a slow machine, none that was doomed gets as far as counting.
    eventually prints "$(ctr-get --direct --sum 'put.*')" ctr-get --total --sum 'put.*'
    stop "$countd_pid"
    start_countd -i 50ms
    ctr-put add put.sure
    eventually prints "$(ctr-get --direct put.sure)" ctr-get --total put.sure
}

@test "countd keeps the total of a lasting arena that is removed and made again" {
    start_countd -i 50ms
    ctr-put add a.b 5
    eventually prints 5 ctr-get --total a.b
    ctr-rm -P shell
    ctr-put add a.b 2
    eventually prints 7 ctr-get --total a.b
    prints 2 ctr-get a.b
}

@test "pruning leaves it, and a copy of it is an ended arena" {
    CTR_PROGRAM=play ctr-put add a.lasting
    cp "$CTR_DIR"/ctr.play.0.* copy
    for _ in {1..10}; do (play counter a b crash || true) 2>/dev/null; done
    prints 1 ctr-get a.lasting
    prints exited ctr-ls --arenas -f copy -o STATE
}

@test "whatever has taken its name, the calls find one arena under another" {
    ctr-put add a.b
    local name make
    name=$(echo "$CTR_DIR"/ctr.*)
    for make in mkfifo mkdir touch "ln -s $PWD/victim"; do
        rm -r "$CTR_DIR"/ctr.*
        $make "$name"
        ctr-put add a.b 2
        ctr-put add a.b 3
        prints 5 eval 'ctr-ls -o VALUE 2>/dev/null'
    done
    [ ! -e victim ]
}

@test "each user has a lasting arena, and root sees the sum and the newest value" {
    needs_root "be two users"
    needs setpriv
    chmod 1777 "$CTR_DIR"
    install "$CTR_BUILD/ctr-put" "$CTR_DIR/put"
    local nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups "$CTR_DIR/put")
    "${nobody[@]}" --version || skip "programs cannot be run from $CTR_DIR"
    ctr-put - <<<$'add a.b 1\nset a.v 10'
    "${nobody[@]}" - <<<$'add a.b 2\nset a.v 4'
    prints $'3\n4' ctr-get a.b a.v
}
