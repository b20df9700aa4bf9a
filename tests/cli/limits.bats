#!/usr/bin/env bats
# ctr-diff as a gate: limits, noise, and reports for CI.
# shellcheck disable=SC2154,SC2016 # the helpers set $stderr; backquotes are Markdown's

load helpers

# side FILE VALUE: one gauge, n. - leaves it out, and A,B,C gives it runs.
side() {
    local series='{"program": "web", "name": "n", "kind": "gauge", "value": '
    case $2 in
    -) series='' ;;
    *,*) series+="0, \"runs\": [{\"value\": ${2//,/\}, \{\"value\": }}]}," ;;
    *) series+="$2}," ;;
    esac
    echo "{\"format\": \"ctr-snapshot\", \"version\": 1, \"series\": [$series
        {\"program\": \"web\", \"name\": \"n2\", \"kind\": \"gauge\", \"value\": 1}]}" >"$1"
}

# gives STATUS LIMIT BEFORE AFTER [OPTION...]
gives() {
    side before "$3"
    side after "$4"
    run "-$1" --separate-stderr ctr-diff --limit "$2" "${@:5}" before after
}

@test "a CI job fails a 6% rise under a 5% limit, passes 4%, and stops at a mistyped name" {
    echo 'alloc.* <= +5%' >limits
    ctr-run --save base.json -- play counter Alloc Bytes add 1000
    ctr-run --save new.json -- play counter Alloc Bytes add 1040
    run -0 ctr-diff --limits limits base.json new.json
    ctr-run --save new.json -- play counter Alloc Bytes add 1060
    run -1 --separate-stderr ctr-diff --limits limits base.json new.json
    same "$stderr" "ctr-diff: limits: line 1: 'alloc.* <= +5%' is broken: play alloc.bytes \
rose from 1000 to 1060 (+6.00%), 10 too high"
    echo 'aloc.bytes <= +5%' >>limits
    refuses 2 "limits: line 2: 'aloc.bytes <= +5%' matches no series: did you mean alloc.bytes?" \
        ctr-diff --limits limits base.json new.json
}

@test "each operator holds at its bound, and breaks one past it" {
    while read -r limit before holds breaks; do
        gives 0 "$limit" "$before" "$holds"
        gives 1 "$limit" "$before" "$breaks"
    done <<'END'
n<=+5% 100 105 106
n<=+5% 119 124 125
n<=+5% -100 -95 -94
n<=-5% 119 113 114
n>=-2.5% 1000 975 974
n>=+5% 119 125 124
n==+10% 100 110 109
n<=+0% 9007199254740992 9007199254740992 9007199254740993
n<=+100 7 107 108
n>=-1 7 6 5
n==+0 7 7 6
n<=10 99 10 11
n>=10 0 10 9
n==0 5 0 1
n<=1.5KiB 0 1536 1537
n<10 0 9 10
n>-5% 100 96 95
n<+5% 119 124 125
END
}

@test "a floor allows a change that a percentage would not" {
    gives 0 'n<=+5% or +10' 100 110
    gives 1 'n<=+5% or +10' 100 111
    gives 0 'n<=+5% or +10' 1000 1050
    gives 1 'n<=+5% or +10' 1000 1051
    gives 0 'n<=+5% or +1KiB' - 1024
    gives 0 'n>=-5% or -10' 100 90
    gives 1 'n>=-5% or -10' 100 89
    gives 0 'n<=+5% or +10' 10,11,12 15,18,19
    gives 2 'n<=+5% or +1ms' 100 100
}

@test "a series that appears, or rises from zero, breaks any percentage" {
    gives 1 'n<=+1000%' 0 1
    gives 1 'n<=+1000%' - 1
    contains "$stderr" 'web n is new, at 1, 1 too high'
    gives 0 'n<=+5%' - 0
    gives 0 'n<=+10' - 10
    gives 1 'n<=+10' - 11
}

@test "a series that vanishes breaks every limit" {
    for limit in 'n<=+5%' 'n<=100' 'n==0' 'n*>=-100%'; do
        gives 1 "$limit" 5 -
        contains "$stderr" 'web n has vanished'
    done
}

@test "--ignore-missing lets series come and go, but not all of them" {
    gives 0 'n*<=+5%' 5 - --ignore-missing
    gives 0 'n*<=+5%' - 5 --ignore-missing
    gives 1 'n*<=4' - 5 --ignore-missing
    gives 2 'n<=+5%' 5 - --ignore-missing
    contains "$stderr" 'checks nothing'
}

@test "a limit applies to each series, whatever rows are shown" {
    gives 1 'n*<=+5%' 100 106 -s n2
    same "$output" $'web\tn\t100\t106\t6\t6'
    gives 0 'n*<=+5%' 100 106 --exclude n
    gives 2 'n<=+5%' 100 106 -P other
}

@test "a limit that could be misread is refused" {
    side a 1
    while IFS='|' read -r limit cause; do
        refuses 2 "$cause" ctr-diff --limit "$limit" a a
    done <<'END'
n|expected one of
n=<5|expected one of
n!=5|is no limit
n / m<=5|ctr-check does arithmetic
n<=5 or +1|joins a percentage
<=5|expected a selector
n<=|expected a number
n<=5%|needs its sign
n<=1,000|no separators
n<=1.000|no separators
n<=+2,5%|no separators
n<=1 000|must be like
n<=5M|must be like
n<=1e6|must be like
n<=5 n2<=6|must be like
n<=5m|not known to be a time
n:p99<=5|n is a gauge
n{code="200"}<=5|has no label 'code'
END
}

@test "durations apply to a timer's times, and not to its count" {
    start program web timer Clang Idle timer Clang Parse observe 1500000
    ctr-ls --json >a.json
    ctr-ls >a.txt
    run -0 ctr-diff --limit 'clang.*:p99<=2ms' --limit 'clang.parse:max <= 1.5 ms' a.json a.json
    run -1 ctr-diff --limit 'clang.parse:max<=1499999' a.json a.json
    run -1 ctr-diff --limit 'clang.parse:p99<=1ms' a.txt a.json
    refuses 2 'name a statistic' ctr-diff --limit 'clang.parse<=2ms' a.json a.json
    refuses 2 'checks nothing' ctr-diff --limit 'clang.idle:p99<=2ms' a.json a.json
    refuses 2 'only the count' ctr-diff --limit 'clang.*:p99<=2ms' a.json a.txt
    refuses 2 'only the count' ctr-diff --limit 'clang.*:sum<=+5%' a.txt a.json
}

@test "durations apply to ctr-run's times" {
    echo 'make - run.wall_time counter 1500000000' >a
    run -0 ctr-diff --limit 'run.wall_time<=2s' a a
    refuses 1 'stayed at 1.5s, 500ms too high' ctr-diff --limit 'run.wall_time<=1s' a a
}

@test "a limits file gives the same result however it was saved" {
    echo 'web 1 n{tag="#1<=2"} counter 100' >before
    echo 'web 1 n{tag="#1<=2"} counter 106' >after
    printf '# comment\nn<=200\nn{tag="#1<=2"}<=+5%%\n' >plain
    printf '\xef\xbb\xbfn<=200\r\n\r\n\t N{tag="#1<=2"}  <=  + 5 %%  # why \r\n' >windows
    printf "# comment\r'n<=200'\r\"n<=+5%%\"" >pasted
    for file in plain windows pasted -; do
        run -1 --separate-stderr ctr-diff --limits $file before after <plain
        [[ $stderr == *'line 3: '*'1 too high' ]]
    done
}

@test "a limits file that is broken, or would check nothing, is refused" {
    side a 1
    printf 'n<=1\n\nn=<1\n' >broken
    refuses 2 "line 3: 'n=<1': " ctr-diff --limits broken a a
    printf '# n<=1\n\n' >comments
    refuses 2 'holds no limit' ctr-diff --limits comments a a
    refuses 2 'holds no limit' ctr-diff --limits /dev/null a a
    echo 'n<=1' | iconv -t UTF-16 >wide
    refuses 2 'must be saved as UTF-8' ctr-diff --limits wide a a
    refuses 2 'no such file' ctr-diff --limits absent a a
    refuses 2 'is a directory' ctr-diff --limits . a a
}

@test "under a limit, a side that is damaged or incomplete does not pass in silence" {
    mkdir base new nothing
    for file in base/1.json base/2.json new/1.json; do
        side $file 10
    done
    refuses 2 'web has fewer processes or files in AFTER' ctr-diff --limit 'n<=+5%' base new
    mkdir new/more
    run -0 --separate-stderr ctr-diff --ignore-missing --limit 'n<=+5%' base new
    contains "$stderr" 'web has fewer processes or files in AFTER'
    rmdir new/more
    jq '.window = 1000000000' new/1.json >window.json
    refuses 2 'one side holds increases' ctr-diff --limit 'n<=+5%' base/1.json window.json
    head -c 70 base/2.json >new/2.json
    refuses 2 'new: 2.json: line 1: ' ctr-diff --limit 'n<=+5%' base new
    : >new/2.json
    refuses 2 'new: 2.json: is empty' ctr-diff --limit 'n<=+5%' base new
    refuses 2 'nothing: holds no series' ctr-diff --limit 'n<=100' nothing base
}

@test "a broken limit fails the job even if nobody reads the rows" {
    seq -f 'web 1 n%g counter 1' 20000 >before
    sed 's/1$/2/' before >after
    run -1 bash -c 'set -o pipefail; ctr-diff --limit "n1<=1" before after | head -n 1'
}

@test "a noisy series breaks a limit only when the difference is significant" {
    noisy=100,104,97,110,95,102,99,107,93,101
    gives 0 'n<=+0%' $noisy 103,99,108,96,105,111,98,104,94,106
    contains "$stderr" 'rose from 100 to 103 (+3.00%), 3 too high, but within noise (p = 0.'
    gives 1 'n<=+5%' $noisy 120,124,117,130,115,122,119,127,90,121
    gives 0 'n<=+18%' $noisy 120,124,117,130,115,122,119,127,90,121
    gives 1 'n>=-10' 120,124,117,130,115,122,119,127,113,121 $noisy
    gives 0 'n<=99' 0 $noisy
    gives 1 'n<=92' 0 $noisy
    gives 1 'n==0' 0 0,0,1,2,1
}

@test "a few runs, or steady ones, can still break a limit" {
    gives 1 'n<=+5%' 100,101 120,121
    gives 1 'n<=+5%' 100 120,121,119
    gives 1 'n<=+0%' 100,100,100 101,101,101
}

@test "repeated runs show their spread, but never widen a pipe's rows" {
    gives 0 'n<=+50%' 90,100,110 99,110,121 --format table
    same "$(xargs <<<"$output")" 'PROGRAM NAME BEFORE AFTER DELTA PERCENT BEFORE_SD AFTER_SD P LIMIT'\
' web n 100 110 +10 +10% 10% 10% 0.507 held'
    prints $'web\tn\t100\t110\t10\t10' ctr-diff before after
    ctr-run -r 3 --save runs.json -- play counter Alloc Bytes add 7
    prints $'7\t0' ctr-diff --unchanged -s alloc.bytes -o after,after_sd runs.json runs.json
}

hostile_files() {
    name='n{tag="<b>&|`\x0a\xef\xbf\xbf]]>\x22"}'
    printf '%s\n' "@me\\x1b 1 $name counter 100" 'web 1 n counter 1' >before
    printf '%s\n' "@me\\x1b 1 $name counter 106" 'web 1 n counter 1' >after
}

@test "JUnit has a case for each series checked, and is well formed whatever its names" {
    needs xmllint
    hostile_files
    run -1 sh -c 'ctr-diff --format junit --limit "n<=+5%" --limit "n>=1" before after >report.xml'
    prints '4 1 4 1' xmllint --xpath \
        'concat(/*/@tests, " ", /*/@failures, " ", count(//testcase), " ", count(//failure))' \
        report.xml
    contains "$(xmllint --xpath 'string(//failure/@message)' report.xml)" 'n{tag="<b>&|`'
}

@test "Markdown opens with the verdict and the breaches, and folds the rest away" {
    needs cmark-gfm
    hostile_files
    run -1 --separate-stderr ctr-diff --format markdown --limit 'n<=+5%' --limit 'n>=1' before after
    same "${lines[0]}" '### ❌ 1 of 2 limits broken'
    [[ ${lines[1]} == '- ❌ **+6.0%** `n{tag="<b>&\x7c\x60'*' of `@me\x1b` went from 100 to 106. Limit: `<=+5%`' ]]
    contains "$output" '| 100 | 106 | **+6** | **+6%** | **broken** |'
    # Users' text has made no element, and has split no cell.
    cmark-gfm --unsafe -e table -e autolink <<<"$output" | grep -oE '<[a-z0-9]+' | tr -d '<' >elements
    prints 'h3 ul li strong code details summary table thead tr th tbody td' xargs < <(awk '!seen[$0]++' elements)
    prints 7 grep -cx td elements
    run -0 ctr-diff --format markdown --limit 'n>=1' before after
    same "${lines[0]}" '### ✅ 1 of 1 limit held'
    run -0 ctr-diff --format markdown before after
    same "${lines[0]}" '| PROGRAM | NAME | BEFORE | AFTER | DELTA | PERCENT |'
}

@test "JSON gives each limit's verdict and checks" {
    needs jq
    gives 1 'n*<=+5%' 100 106 --json
    prints '["n*<=+5%","broken",[["n","broken",1],["n2","held",0]]]' jq -c \
        '.limits[] | [.limit, .verdict, [.checks[] | [.name, .verdict, .excess]]]' <<<"$output"
}

# functions FILE NAME=VALUE...: a listing of heap.bytes by function.
functions() {
    local each
    for each in "${@:2}"; do
        echo "app 1 heap.bytes{function=\"${each%=*}\"} counter ${each#*=}"
    done >"$1"
}

@test "the breach that is furthest past its bound comes first, and noise last" {
    functions before a=100 b=1000 c=10
    functions after a=110 b=2000 c=50
    run -1 --separate-stderr ctr-diff --limit 'heap.*<=+5%' before after
    same "$(cut -d'"' -f2 <<<"$stderr" | xargs)" 'b c a'
    gives 1 'n<=+0%' 100,104,99,103 103,99,105,104 --limit 'n2==0'
    [[ ${stderr_lines[0]} == *'is broken'* && ${stderr_lines[1]} == *'within noise'* ]]
}

@test "a limit on a sum lets its parts move, come and go" {
    functions before a=100 b=1000 gone=40
    functions after a=200 b=950 new=47
    run -0 ctr-diff --limit 'sum(heap.*)<=+5%' -s none -o name,before,after before after
    same "${lines[-1]}" $'sum(heap.bytes)\t1140\t1197'
    functions after a=200 b=950 new=48
    run -1 ctr-diff --limit ' SUM ( heap.* ) <= +5%' before after
    run -0 ctr-diff --limit 'sum(heap.bytes{function!="a"})<=998' before after
    refuses 1 'sum(heap.bytes{function!="a"}) fell from 1040 to 998' \
        ctr-diff --limit 'sum(heap.bytes{function!="a"})<=997' before after
    refuses 2 'matches no series' ctr-diff --limit 'sum(heap.byte)<=1' before after
    refuses 2 'expected a selector' ctr-diff --limit 'sum()<=1' before after
}

@test "each program and name has a sum of its own" {
    printf '%s counter 10\n' 'a 1 m{k="1"}' 'a 1 n{k="1"}' 'a 1 n{k="2"}' 'b 1 n{k="1"}' >both
    prints $'a\tsum(m)\t10\na\tsum(n)\t20\nb\tsum(n)\t10' grep sum \
        < <(ctr-diff --unchanged -o program,name,after --limit 'sum(*)==+0' --limit 'sum(*)<=20' both both)
    echo 'a 1 n{k="3"} gauge 1' >>both
    refuses 2 'n is both a counter and a gauge' ctr-diff --limit 'sum(n)<=99' both both
}

@test "a broken sum names the parts that account for it, in every format" {
    needs xmllint
    functions before big=9000 grow=100 also=100 shrink=900 speck=1
    functions after big=9000 grow=1100 also=700 shrink=100 speck=9
    causes='mostly function="grow" (+1000), function="also" (+600)'
    gate=(ctr-diff --limit 'sum(heap.bytes)<=+5%' before after)
    run -1 --separate-stderr "${gate[@]}" --format markdown
    same "$stderr" "ctr-diff: 'sum(heap.bytes)<=+5%' is broken: app sum(heap.bytes) rose from \
10101 to 10909 (+8.00%), 303 too high; $causes"
    same "${lines[2]}${lines[3]}" '  - mostly **`grow`** (+1000B)  - and **`also`** (+600B)'
    run -1 --separate-stderr "${gate[@]}" --format junit
    contains "$(xmllint --xpath 'string(//failure/@message)' - <<<"$output")" "$causes"
    run -1 --separate-stderr "${gate[@]}" --json
    holds '.limits[0].checks[0] | .total == "sum(heap.bytes)" and [.causes[] | {labels, delta}] ==
        [{labels: {function: "grow"}, delta: 1000}, {labels: {function: "also"}, delta: 600}]' <<<"$output"
    refuses 1 'too low; mostly function="shrink" (-800)' \
        ctr-diff --limit 'sum(heap.bytes)>=+10%' before after
}

@test "a rise that no few parts account for is said to be spread" {
    functions before {a..j}=10
    functions after {a..j}=20
    refuses 1 'widely spread, led by function="a" (+10), function="b" (+10), function="c" (+10)' \
        ctr-diff --limit 'sum(heap.bytes)<=+5%' before after
}

@test "a sum is added up run by run" {
    # Either part may take the ten, so their medians add up to 0.
    printf 'label k %s counter A B add 10\n' 1 2 3 >steps
    ctr-run -r 3 --save runs.json -- sh -c 'play $(head -1 steps); sed -i 1d steps'
    ctr-diff --limit 'sum(a.b)==10' runs.json runs.json
}

@test "--demangle shows C++ names as in the source, and selectors take the mangled ones too" {
    functions before _ZN4tree6insertEjPKc=10 f=10
    functions after _ZN4tree6insertEjPKc=90 f=11
    name='function="tree::insert(unsigned int, char const*)"'
    run -1 --separate-stderr ctr-diff --demangle --format table --limit 'sum(heap.bytes)<=+5%' \
        --limit 'heap.bytes{function="_ZN4tree6insertEjPKc"}<=+5%' before after
    contains "${stderr_lines[0]}" 'mostly function="tree::insert" (+80)'
    contains "${stderr_lines[1]}" "app heap.bytes{$name} rose"
    contains "$output" "heap.bytes{$name}"
    contains "$output" 'heap.bytes{function="f"}'
}

@test "--require-success wants each file to be of a run that succeeded, with or without limits" {
    ctr-run --save good.json -- play counter A B add 10
    run -137 ctr-run --save killed.json -- play counter A B add 1 crash
    refuses 2 'killed.json: the command was killed by signal 9' \
        ctr-diff --require-success killed.json good.json
    prints '' ctr-diff --require-success --limit 'a.b<=+5%' good.json good.json
    side listed 1
    refuses 2 'listed: does not record how web ended' ctr-diff --require-success good.json listed
}

@test "a snapshot records the worst ending of its runs, and its warnings" {
    run -1 ctr-run -r 3 --save out.json -- sh -c 'echo x >$CTR_DIR/ctr.bad.1.abcd; mkdir once'
    holds '(.arenas[0].ending == {how: "failed", code: 1}) and (.warnings | length == 1)' <out.json
    refuses 0 'ctr.bad.1.abcd: not an arena' ctr-diff out.json out.json
}

@test "Markdown of thousands of changes fits a comment, with its breaches first" {
    seq -f 'web 1 n%05g counter 100' 6000 >before
    sed 's/100$/101/; /n059/s/101$/200/' before >after
    run -1 --separate-stderr ctr-diff --format markdown --limit 'n*>=1' --limit 'n*<=+5%' before after
    ((${#output} < 65536 && ${#output} > 50000))
    same "${lines[4]}" '- and 97 more under `n*<=+5%`'
    same "$(grep '^| `' <<<"$output" | sed -n 1,100p | grep -c broken)" 100
    same "${lines[-2]}" "$((6000 - $(grep -c '^| `' <<<"$output"))) more changes left out."

    seq -f 'n%05g<=+0' 1500 >limits
    run -1 --separate-stderr ctr-diff --format markdown --limits limits before after
    ((${#output} < 65536))
    contains "$output" "$((1500 - $(grep -c '^- ' <<<"$output"))) more lines about limits left out."
}

@test "a value is compared with its decimals, even with a listing in which it is whole" {
    echo 'web 0 load gauge 0.75' >before
    echo 'web 0 load gauge 1' >after
    prints $'web\tload\t0.75\t1\t0.25\t33.333' ctr-diff before after
    ctr-diff --json before after | holds '.changes[] | [.before, .after, .delta] == [0.75, 1, 0.25]'
    run -0 ctr-diff --limit 'load<=+0.25' --limit 'load==1' --limit 'load<=+33.4%' before after
    refuses 1 'rose from 0.75 to 1 (+33.33%), 0.000000001 too high' \
        ctr-diff --limit 'load<=+0.249999999' before after
    refuses 1 '0.25 too low' ctr-diff --limit 'load>=1' after before
    refuses 2 'never added up' ctr-diff --limit 'sum(load)<=1' before after
}

@test "a value that was not set is not taken for zero" {
    echo 'web 0 n counter 1' >before
    printf 'web 0 %s\n' 'n counter 1' 'load gauge 0.5' >after
    prints $'web\tload\t-\t0.5\t-\t-' ctr-diff before after
    refuses 1 'load is new, at 0.5' ctr-diff --limit 'load<=+5%' before after
    run -0 ctr-diff --limit 'load<=0.5' before after
}
