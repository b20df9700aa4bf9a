#!/usr/bin/env bats
# Prometheus's text and OpenMetrics, as files for -f. poll.bats has the real exporters.
# shellcheck disable=SC2154 # bats sets $stderr

load helpers

SAMPLES=$SOURCE/tests/fuzz/corpus/exposition

list() {
    ctr-ls -f "$1" -o name,kind,value | tr '\t' ' '
}

# histogram NAME BOUND:COUNT...: the counts are cumulative.
histogram() {
    local bucket
    echo "# TYPE $1 histogram"
    for bucket in "${@:2}"; do
        echo "$1_bucket{le=\"${bucket%:*}\"} ${bucket#*:}"
    done
}

@test "each type of the text format has its name, kind and unit" {
    prints 'cpu_ns counter 12500000000
gc_seconds{quantile="0.5"} gauge 0.000025
gc_seconds_count counter 17
gc_sum_ns counter 500000000
heap_bytes gauge 300
heap_bytes_total counter 900
http_requests{code="200",method="get"} counter 1027
http_requests{code="500",method="get"} counter 3
request timer 1000
room_heat{room="a\x20\x22b\x22\x20\x5c\x20c"} gauge -21.5
untyped counter 4' list "$SAMPLES/types.prom"
    ctr-ls -j -f "$SAMPLES/types.prom" http_requests |
        holds '.series[].help == "Requests served, with a \\ and a\nsecond line"'
}

@test "so has each of OpenMetrics, where the last of a series' times counts" {
    prints 'build_info{version="1.2"} gauge 1
disk.reads{device\x20name="sda"} counter 5
door{door="open"} gauge 0
door{door="shut"} gauge 1
heat_celsius gauge 18
hit_ratio_billionths histogram 100
jobs{queue="a\x20#\x20b"} counter 17
jobs_created{queue="a\x20#\x20b"} gauge 1766632000.25
waiting_bucket{le="+Inf"} gauge 2
waiting_gcount gauge 2' list - <"$SAMPLES/open-metrics.prom"
    ctr-ls -j -f "$SAMPLES/open-metrics.prom" heat_celsius |
        holds '.series[].set_at | startswith("2025-12-25T03:10:00.5")'
}

@test "a file reads the same however it was saved, and with no comments" {
    local clean
    clean=$(list "$SAMPLES/types.prom")
    prints "$clean" list <(printf '\xef\xbb\xbf' && sed 's/$/\r/' "$SAMPLES/types.prom")
    prints "$clean" list <(tr '\n' '\r' <"$SAMPLES/types.prom")
    prints "$clean" list <(sed 's/^/  /; s/} /}\t /; s/",/" , /; s/TYPE/type/; G' "$SAMPLES/types.prom")
    prints "$clean" list <(head -c -1 "$SAMPLES/types.prom")
    prints 'a gauge 1.5' list <(echo 'a 1.5')
    prints 'a{b="\x5cxff"} timer 2' list <(histogram a_seconds 1:1 2:2 | sed 's/le=/b="\xff",&/')
}

@test "a bad line is named, with its cause" {
    bad() {
        printf '# TYPE a gauge\n# TYPE h histogram\na{b="c"} 1\n%s\n' "$1" >bad.prom
        refuses 2 "bad.prom: line 4: $2" ctr-ls -f bad.prom
    }
    bad 'a 1,5' "'1,5' is not a number"
    bad 'a 1 000' "'000' follows the value"
    bad 'a' 'a has no value'
    bad 'a{b=c} 1' 'a label is written key="value"'
    bad 'a{b="c} 1' "the value of 'b' has no closing quote"
    bad 'a{b="c"' 'a comma or a } must follow'
    bad 'a{b="c",b="d"} 1' "the label 'b' is given twice"
    bad 'a{b="c"} 2' 'a has these labels twice'
    bad '<html>' "'<html>' is not a sample"
    bad '# TYPE a meter' "'meter' is not a type"
    bad 'h_bucket 1' "a histogram's bucket has no label le"
    bad 'h_bucket{le="1"} -1' 'no bucket can have'
}

@test "a series that we cannot hold is a loss for its own name alone" {
    printf 'a{long="%0300d"} 1\na 0\nb 0\nC 1\nc 0\n' 0 >odd.prom
    run -2 ctr-check -f odd.prom 'a == 0'
    contains "$output" 'past a limit'
    run -2 ctr-check -f odd.prom 'c == 1'
    prints '' ctr-check -f odd.prom 'b == 0'
}

@test "a histogram's quantiles are those of histogram_quantile(), in whatever order its lines are" {
    histogram t_seconds +Inf:1000 0.01:100 10:1000 0.1:900 >t.prom
    echo 't_seconds_sum 123.5' >>t.prom
    within 3.5 "$(ctr-get -f t.prom t:p5)" 5e6
    within 3.5 "$(ctr-get -f t.prom t:p50)" 55e6
    within 3.5 "$(ctr-get -f t.prom t:p95)" 5.05e9
    within 3.5 "$(ctr-get -f t.prom t:p99)" 9.01e9
    prints $'1000\n123500000000' ctr-get -f t.prom t:count t:sum
    contains "$(ctr-ls -f t.prom -o help)" 'spread evenly'
}

@test "what lies above the last bound has no size, and the rest is known" {
    within 3.5 "$(ctr-get -f "$SAMPLES/types.prom" request:p99)" 1e9
    prints 400500000 ctr-get -f "$SAMPLES/types.prom" request:mean
    run -1 ctr-get -f "$SAMPLES/types.prom" request:p99.5
    ctr-ls -f "$SAMPLES/types.prom" --json >saved.json
    run -1 ctr-get -f saved.json request:max
}

@test "what ctr-ls writes for Prometheus reads back" {
    start program web label code 200 counter http requests add 17 value pool load set 0.75 \
        timer clang parse observe 3000000 observe 3000000 observe 3000000
    ctr-ls --format prometheus >ours.prom
    prints $'17\n0.75\n9000000' ctr-get -f ours.prom 'http_requests{code="200"}' pool_load clang_parse:sum
    within 25 "$(ctr-get -f ours.prom clang_parse:p50)" 3e6
}
