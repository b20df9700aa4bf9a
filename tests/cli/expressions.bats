#!/usr/bin/env bats
# Choosing, grouping and deriving: label globs, --kind, --by, --rate and -x.
# shellcheck disable=SC2154,SC2016 # the helpers set $pid; jq expands later
load helpers

start_web() {
    start program web \
        label route /a label code 200 counter HTTP Requests add 90 \
        label route /a label code 500 counter HTTP Requests add 6 \
        label route /a label code 503 counter HTTP Requests add 4 \
        label route /b label code 200 counter HTTP Requests add 300 \
        label route /a timer HTTP Time observe 2000000 \
        label route /b timer HTTP Time \
        counter Cache Hits add 3 gauge Pool Size set 8 "$@"
}

@test "labels are chosen by globs and negation, to which a missing label is empty" {
    start_web counter HTTP Requests add 1000
    prints $'10\n1010\n1390\n4\n1000\n400' ctr-get 'http.requests{code~"5*"}' 'http.requests{code!=200}' \
        'http.requests{code!~"5??"}' 'http.requests{code~"5*", code!="500"}' \
        'http.requests{code~""}' 'http.requests{code!=""}'
    refuses 2 'a glob needs quotes, as in code~"5*"' ctr-get 'http.requests{code~5*}'
    refuses 2 'there is no =~: write a glob' ctr-get 'http.requests{code=~"5.."}'
}

@test "a label's key may hold a ~, as it always could" {
    start label 'a~' x counter A B add 2
    prints 2 ctr-get "$(ctr-ls -o name)"
}

@test "--kind chooses kinds, here and from countd" {
    start_web
    prints pool.size ctr-ls --kind gauge -o name
    start_countd
    prints $'http.time\npool.size' ctr-ls --daemon -P web --kind Timer,gauge --by none -o name
    refuses 1 '--kind leaves out the gauge pool.size' ctr-get --kind counter pool.size
    refuses 2 'expected counter, gauge, histogram or timer' ctr-ls --kind meter
}

@test "--by adds up each program's series but for those labels, and ctr-get all programs'" {
    start_web
    start_web
    start program api label code 200 counter HTTP Requests add 1
    prints 'api http.requests{code="200"} 1 web http.requests{code="200"} 780 web http.requests{code="500"} 12 web http.requests{code="503"} 8' \
        eval "ctr-ls --by code -o program,name,value http.requests | tr '\n\t' '  ' | sed 's/ $//'"
    prints $'http.requests{route="/a"}\t20' ctr-ls --by route -o name,value 'http.requests{code~"5*"}'
    prints $'200\t781\n500\t12\n503\t8' ctr-get --by code http.requests
    prints $'-\t1\t-\n/a\t200\t2000000\n/b\t600\t-' ctr-get --by route http.requests http.time:max
    prints $'/a\t500\t12' ctr-get --by route,code 'http.requests{code=500}'
    ctr-get -j --by code http.requests | holds -s 'map([.labels.code, .value]) == [["200", 781], ["500", 12], ["503", 8]]'
    prints $'http.requests{route="/a"}\t200\nhttp.requests{route="/b"}\t600' \
        ctr-watch -i 10ms -c 1 -P web --by route -o name,value http.requests
    refuses 2 "http.requests has no label 'status': it has code, route" ctr-get --by status http.requests
}

@test "values are never added up, by a selector or by --by" {
    start label disk a value Disk Load set 0.25 label disk b value Disk Load set 0.5
    refuses 2 'never added up' ctr-get disk.load
    prints $'0.25\n0.5' ctr-ls --by none -o value
    prints 0.75 ctr-get -x 'disk.load{disk=a} + disk.load{disk=b}'
}

@test "an expression has the usual arithmetic, and numbers with units" {
    start_web
    prints $'0.025\n19\n88\n-5\n4194307\n0.08\n3000000\n0.333333333' ctr-get \
        -x 'http.requests{code~"5*"} / http.requests' -x 'cache.hits + pool.size * 2' \
        -x '(cache.hits + pool.size) * pool.size' -x '- (pool.size - cache.hits)' -x '4MiB + cache.hits' \
        -x 'pool.size * 1%' -x 'http.time:max + 1ms' -x '1 / cache.hits'
    prints 3ms ctr-get --format table -x 'http.time:max + 1ms'
    ctr-get -j cache.hits -x 'Twice = cache.hits * 2' |
        holds -s '. == [{selector: "cache.hits", value: 3}, {expression: "cache.hits * 2", name: "twice", value: 6}]'
}

@test "an expression is exact past 53 bits" {
    start counter Big One add 9007199254740993 counter Big Two add 9007199254740992
    prints 1 ctr-get -x 'big.one - big.two'
}

@test "a result is rounded to the nearest billionth, and a time to the nearest nanosecond" {
    start counter A B add 2
    prints $'0.666666667\n-0.666666667\n0.333333333\n667' \
        ctr-get -x 'a.b / 3' -x '0 - a.b / 3' -x 'a.b / 6' -x 'a.b * 1us / 3'
}

@test "what reads as a number is one, and braces make it a name" {
    start counter '' 404 add 7 counter 5xx Errors add 2
    prints 413 ctr-get -x '404 + 404{} + 5xx.errors'
}

@test "in an expression, a label's value that never occurred is 0, but a name or a key is an error" {
    start_web
    prints 0 ctr-get -x 'http.requests{code="404"} / http.requests'
    refuses 2 'did you mean http.requests?' ctr-get -x 'http.request{code="404"} / http.requests'
    refuses 2 "no label 'status': it has code, route" ctr-get -x 'http.requests{status="500"}'
    refuses 2 "no label 'status'" ctr-ls -x 'http.requests{status!="500"}'
    refuses 2 'not a regular expression' ctr-get -x 'http.requests{code~"5.."}'
    refuses 2 'not a regular expression' ctr-get -x 'http.requests{code~"500|503"}'
    refuses 2 'a space on either side' ctr-get -x 'cache.hits/pool.size'
}

@test "a label's value that is in no group of --by is 0 in each" {
    start_web
    prints $'200\t0\n500\t0\n503\t0' ctr-get --by code -x 'http.requests{code="404"} / http.requests'
}

@test "0 / 0 has no value, and anything else over 0 is infinite" {
    start_web
    refuses 1 'divides 0 by 0' ctr-get -x 'http.requests{code=1} / http.requests{code=2}'
    prints $'inf\n-inf' ctr-get -x 'cache.hits / 0' -x '- cache.hits / 0'
    prints $'-\ninf' ctr-ls -o value -x 'http.requests{code=1} / 0' -x 'cache.hits / 0'
    ctr-get -j -x 'cache.hits / 0' | holds '.value == null'
}

@test "derived series are listed for each program and group, beside only what was selected" {
    start_web
    start program api label route /a label code 500 counter HTTP Requests add 1
    local errors='errors = http.requests{code~"5*"} / http.requests'
    local expected=$'api\terrors{route="/a"}\t1\nweb\terrors{route="/a"}\t0.1\nweb\terrors{route="/b"}\t0'
    prints "$expected" ctr-ls --by route -x "$errors" -o program,name,value
    prints "$expected" ctr-watch -i 10ms -c 1 --by route -x "$errors" -o program,name,value
    prints $'cache.hits\t3\nexpr1\t16' ctr-ls -x 'pool.size * 2' -o name,value cache.hits
    ctr-ls -P web -j -x "$errors" >saved
    holds '.series | length == 1 and .[0].derived and .[0].real == 0.025' <saved
    prints 0.025 ctr-get -f saved errors
}

@test "age() is the time since a value of seconds since 1970" {
    ctr-put set backup.done $((EPOCHSECONDS - 7200))
    ctr-get -x 'age(backup.done) / 1h' | holds '. >= 2 and . < 2.1'
    start_web
    refuses 2 'a counter holds no time' ctr-get -x 'age(cache.hits)'
    refuses 2 'one side is a time and the other is not' ctr-get -x 'cache.hits + 1s'
    refuses 2 'has no rate' ctr-get --direct -w 1ms -x 'rate(http.time:p99)'
}

@test "ctr-ls --rate ranks counters by how busy they are, and rate() agrees with it" {
    start program web counter A Idle add 1000000 counter A Slow tick 5 1 counter A Fast tick 5 100 \
        gauge A Level set 99999999
    prints $'a.fast\na.slow\na.idle' ctr-ls --direct -w 300ms --rate --kind counter --sort rate -o name
    ctr-ls --direct -w 200ms --rate -j a.fast a.level -x 'same = rate(a.fast)' |
        holds '.window as $window | .series as [$fast, $level, $same] | $fast.rate > 0 and $level.rate == 0 and
            ($fast.rate - $fast.value * 1e9 / $window | fabs) < 0.01 and ($fast.rate - $same.real | fabs) < 0.01'
}

@test "a family's overflow is hidden until it counts, and is then a warning where labels matter" {
    start key code family counter HTTP Requests limit 2 with 200 add 5 with 404 add 1 wait with 500 add 7
    prints $'200\t5\n404\t1' ctr-get --by code http.requests
    prints $'5\n1' ctr-ls -o value
    resume "$pid"
    run -0 --separate-stderr ctr-get http.requests
    same "$output:$stderr" 13:
    run -0 ctr-get 'http.requests{code="200"}'
    same "$output" 5
    refuses 0 'too many combinations of labels' ctr-ls -o value 'http.requests{code~"2*"}'
    same "$output" 5
    refuses 0 'too many combinations of labels' ctr-ls -o value -l 'code=2*'
    same "$output" 5
    refuses 0 'too many combinations of labels' ctr-get --by code http.requests
    refuses 2 'too many combinations of labels' ctr-check 'http.requests{code="500"} == 0'
}

@test "a mistake in an expression is pointed at, and one too long or deep is refused" {
    refuses 2 "at the end: expected a selector or a number, as in" ctr-get -x 'a.b +'
    refuses 2 "at 'c.d': expected one of + - * / with a space" ctr-get -x 'a.b c.d'
    refuses 2 "at '-c.d': expected one of" ctr-get -x 'a.b -c.d'
    refuses 2 "at '5M': a number must be like" ctr-get -x 'a.b / 5M'
    refuses 2 "at 'avg(a.b)': the functions are rate(" ctr-get -x 'avg(a.b)'
    refuses 2 "at '/ b)': expected ), since a function takes one selector" ctr-get -x 'rate(a / b)'
    refuses 2 'names no series' ctr-get -x '1 + 1'
    refuses 2 'nested more than 32 deep' ctr-get -x "$(printf '(%.0s' {1..33})a"
    refuses 2 'longer than 4096 bytes' ctr-get -x "a$(printf ' + a%.0s' {1..1100})"
}
