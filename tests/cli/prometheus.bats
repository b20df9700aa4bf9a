#!/usr/bin/env bats
# Prometheus's format, from ctr-ls and from countd, judged by promtool and by real scrapers.
# shellcheck disable=SC2154 # the helpers set $pid and the like

load helpers
load http
load servers

# Prints the samples alone, without the user's label, which depends on who runs the tests.
samples() {
    ctr-ls --format prometheus | grep -v '^#' | sed 's/,user="[^"]*"//'
}

# promtool accepts the file, and no two samples have the same name and labels, which it misses.
valid() {
    promtool check metrics <"$1"
    same "$(grep -v '^#' "$1" | sed 's/ [^ ]*$//' | sort | uniq -d)" ""
    same "$(grep '^# TYPE' "$1" | cut -d' ' -f3 | sort | uniq -d)" ""
}

start_awkward() {
    start program 'we"b' \
        counter a x_y add 1 counter a_x y add 2 counter a 'x y total' add 3 \
        gauge pool 'thread count' set 4 gauge a 'x y total' set 99 gauge x 'y total' set 5 \
        counter x y add 6 gauge lag 'of seconds' set 7 timer lag of observe 8 \
        label program inner label le 9 label user u label __name__ n counter own labels add 9 \
        label a-b 1 label a_b 2 counter twin keys add 10 \
        label key '' counter empty value add 11 counter empty value add 12 \
        help $'two\nlines \\ \e[31m' label text $'"\\\n\t\e\xff ü' counter 9 größe add 13
}

# scrape_config TARGET...: each is a job of its own name, scraped each $interval, which is also
# how long a scrape may take.
scrape_config() {
    local target
    printf 'global: {scrape_interval: %s}\nscrape_configs:\n' "${interval:-500ms}"
    for target; do
        printf -- '- {job_name: "%s", static_configs: [{targets: ["%s"]}]}\n' "$target" "$target"
    done
}

# scrape TARGET...: starts a Prometheus that scrapes them. It asks for protobuf first.
scrape() {
    scrape_config "$@" >prometheus.yml
    start_prometheus --enable-feature native-histograms
}

# own_countd NAME OPTION...: moves to a directory with a countd of its own, and adds it to $targets.
own_countd() {
    export CTR_DIR=$own_directory/$1
    mkdir "$CTR_DIR"
    start_countd --listen 127.0.0.1:0 --expose all "${@:2}"
    targets+=("$(tcp_address)")
}

# scraped EXPECTED QUERY: waits for that answer, and sets $at, so that later queries are of the same
# time. On a busy machine a later scrape may take too long, and Prometheus then has no series.
scraped() {
    eventually was_scraped "$@"
}

was_scraped() {
    # A scrape that began before this has ended, well or not.
    # shellcheck disable=SC2034 # ask_prometheus uses it
    at=$((EPOCHSECONDS - 3))
    prints "$1" promql "$2"
}

@test "each kind has its Prometheus name and type, and a program's processes are added up" {
    start program web help 'Requests served' label code 200 counter HTTP Requests add 17 \
        gauge ThreadPool 'Queued Tasks' set -3
    start program web label code 200 counter HTTP Requests add 3
    prints "# HELP http_requests_total Requests served
# TYPE http_requests_total counter
http_requests_total{program=\"web\",user=\"$(id -un)\",code=\"200\"} 20
# HELP threadpool_queued_tasks threadpool.queued_tasks
# TYPE threadpool_queued_tasks gauge
threadpool_queued_tasks{program=\"web\",user=\"$(id -un)\"} -3" ctr-ls --format prometheus
}

@test "a histogram's boundaries are fixed, and exact on both sides" {
    start program web histogram http 'body bytes' observe 0 observe 1023 observe 1024 \
        observe 4398046511103 observe 4398046511104
    run -0 samples
    same "${#lines[@]}" 167
    same "${lines[0]}" 'http_body_bytes_bucket{program="web",le="0"} 1'
    contains "$output" 'le="895"} 1
http_body_bytes_bucket{program="web",le="1023"} 2
http_body_bytes_bucket{program="web",le="1279"} 3'
    contains "$output" 'le="4398046511103"} 4
http_body_bytes_bucket{program="web",le="+Inf"} 5
http_body_bytes_sum{program="web"} 8796093024254
http_body_bytes_count{program="web"} 5'
}

@test "a timer is a histogram of seconds" {
    start program cc timer clang parse observe 1048575 observe 1048576 observe 3000000000
    run -0 samples
    same "${#lines[@]}" 140
    same "${lines[0]}" 'clang_parse_seconds_bucket{program="cc",le="0.000000255"} 0'
    contains "$output" 'le="0.001048575"} 1'
    contains "$output" 'le="0.004194303"} 2'
    contains "$output" 'le="68.719476735"} 3'
    contains "$output" 'clang_parse_seconds_sum{program="cc"} 3.002097151'
}

@test "names and labels that Prometheus would reject or confuse are all kept apart" {
    start_awkward
    samples | grep -v _bucket | sed 's/program="we\\"b",\?//' >actual
    diff - actual <<'END'
_9_grxc3xb6xc3x9fe_total{text="\"\\\n\\x09\\x1b\\xff ü"} 13
a_x_y_total{original="we\"b counter a.x_y"} 1
a_x_y_total{original="we\"b counter a.x_y_total"} 3
a_x_y_total{original="we\"b counter a_x.y"} 2
empty_value_total{original="we\"b counter empty.value"} 12
empty_value_total{original="we\"b counter empty.value{key=\"\"}"} 11
lag_of_seconds_sum{} 0.000000008
lag_of_seconds_count{} 1
lag_of_seconds_value{} 7
own_labels_total{exported___name__="n",exported_le="9",exported_program="inner",exported_user="u"} 9
pool_thread_count_value{} 4
twin_keys_total{a_b="1",exported_a_b="2"} 10
x_y_total{} 6
x_y_total_value{} 5
END
    contains "$(ctr-ls --format prometheus)" '_total two\nlines \\ \\x1b[31m'
}

@test "a series that is named as the scraper's own, or as countd's, is kept apart" {
    start program web gauge '' up set 0 gauge scrape 'duration seconds' set 7 \
        gauge countd 'health live processes' set 9 timer scrape timeout observe 5 gauge up time set 3
    prints 'exported_countd_health_live_processes{program="web"} 9
exported_scrape_duration_seconds{program="web"} 7
exported_up{program="web"} 0
scrape_timeout_seconds_sum{program="web"} 0.000000005
scrape_timeout_seconds_count{program="web"} 1
up_time{program="web"} 3' grep -v _bucket <(samples)
}

@test "a value has its decimals, and a derived series may be infinite" {
    start program web value pool load set 0.75 counter cache hits add 3 counter cache misses
    contains "$(samples)" 'pool_load{program="web"} 0.75'
    contains "$(ctr-ls --format prometheus -x 'ratio = cache.hits / cache.misses')" '"} +Inf'
}

@test "/metrics says how many of a program's processes live and have died, and what it lost" {
    health() {
        ask /metrics | sed -n "s/^countd_health_\(.*\){program=\"$1\".*} /\1=/p" | paste -sd ' '
    }
    start_countd -i 50ms
    start program web counter cache hits add 1
    start program web counter cache hits add 1
    start program web counter cache hits add 1
    contains "$(health countd)" warnings=0
    stop "$pid" KILL
    play program web counter cache hits add 1 gauge cache hits timer cache hits gauge cache hits2 \
        counter cache hits2
    eventually prints "dead_processes_total=1 live_processes=2 lost_observations_total=0 \
uncounted_series_total=0 unpublished_series_total=3" health web
}

@test "/metrics counts its warnings, and starts with their text" {
    start program web counter cache hits add 1
    local web=$pid
    start_countd -i 50ms
    sampled
    stop "$countd_pid"
    stop "$web" KILL
    rm "$CTR_DIR"/ctr.web.*
    start_countd -i 50ms
    sampled
    ask /metrics >metrics
    contains "$(sed -n 1p metrics)" '# warning: web: an arena was found gone at '
    grep -x 'countd_health_warnings{program="countd"} 1' metrics
}

@test "a timer that was saved as text has a count, and no buckets or sum" {
    echo 'web 1 parse timer 5' >saved
    prints 'parse_seconds_bucket{program="web",le="+Inf"} 5
parse_seconds_count{program="web"} 5' grep -v '^#' <(ctr-ls -f saved --format prometheus)
}

@test "--buckets gives fewer exact boundaries or more, and each set is within the next" {
    start program web timer a time observe 1087 observe 1088 observe 3600000000000 \
        histogram a size observe 2 observe 33 observe 34
    ctr-ls --format prometheus >default
    local count
    for count in 1 16; do
        start_countd --buckets $count
        ask '/metrics?select=a.*' >$count.prom
        stop "$countd_pid"
        same "$(grep -c ^a_time_seconds_bucket $count.prom)" $((34 * count + 2))
        same "$(sed 's/ [^ ]*$//' $count.prom | sort | uniq -d | grep ^a_)" ""
    done
    run -1 grep -vxFf default <(grep ^a_ 1.prom)
    run -1 grep -vxFf 16.prom default
    prints '0.000001023"} 0 0.000001087"} 1 0.000001151"} 2' \
        paste -sd ' ' <(grep -o '0\.000001[01].*} .*' 16.prom)
    prints '2"} 1 31"} 1 33"} 2 35"} 3' paste -sd ' ' <(grep -oP 'le="\K(2|31|33|35)".*' 16.prom)
    contains "$(<1.prom)" 'le="2199.023255551"} 2'
    contains "$(<1.prom)" 'le="4398.046511103"} 3'
    refuses 2 '--buckets' countd --buckets 3
}

@test "/metrics ignores parameters that it does not know, and is filtered by those that it does" {
    start program db counter cache hits add 5
    start program web counter cache hits add 7 counter cache misses add 2
    start_countd
    values() {
        ask "/metrics?$1" | sed -n 's/^cache_.* //p' | paste -sd ' '
    }
    prints '5 7 2' values 'module=x&target=a:1&debug&&ago=soon&arena=none'
    prints '5 7' values 'select=cache.hits'
    prints '7 2' values 'module=x&program=w*'
    prints 2 values 'exclude=*.hits'
    run -22 ask '/metrics?select=a:p200'
}

@test "/metrics is compressed when that is accepted, and only then" {
    grep -q 'define HAVE_ZLIB' "$CTR_BUILD/config.h" || skip "countd was built without zlib"
    start many 5000
    start_countd
    local accepted target='/metrics?program=play'
    ask "$target" -D headers >plain
    run -1 grep -i ^Content-Encoding headers
    for accepted in gzip 'br;q=1.0, GZIP ; q=0.5'; do
        ask "$target" -D headers -H "Accept-Encoding: $accepted" >packed
        grep -i '^Content-Encoding: gzip' headers
        gzip -dc <packed | cmp - plain
    done
    (($(wc -c <packed) * 5 < $(wc -c <plain)))
    for accepted in 'gzip;q=0' 'x-gzip2, identity'; do
        ask "$target" -H "Accept-Encoding: $accepted" | cmp - plain
    done
}

@test "protobuf is only for a scraper that prefers it, of a countd with --native-histograms" {
    local protobuf='application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily'
    answers() {
        contains "$(ask /metrics -H "Accept: $2" -o body -w '%{content_type}')" "$1"
    }
    start_countd
    answers text/plain "$protobuf"
    stop "$countd_pid"
    start_countd --native-histograms
    answers protobuf "$protobuf;encoding=delimited;q=0.6,text/plain;version=0.0.4;q=0.5,*/*;q=0.1"
    answers text/plain "text/plain;version=0.0.4;q=0.5,$protobuf;q=0.3"
    answers text/plain '*/*'
}

@test "a scrape is worked out in another process, however small" {
    start_countd
    forks() {
        awk '{ print $11 }' "/proc/$countd_pid/stat" # the page faults of children that have ended
    }
    prints 0 forks
    ask /metrics >metrics
    eventually eval "((\$(forks) > 0))"
}

@test "promtool accepts /metrics, which has the content type that Prometheus 3 requires" {
    needs promtool
    start_awkward
    start program other histogram x 'y count' observe 1 histogram pool 'thread count' observe 2
    start_countd --listen 127.0.0.1:0 --expose all
    prints 'text/plain; version=0.0.4; charset=utf-8' \
        curl -sSf --noproxy '*' -o metrics -w '%{content_type}' "http://$(tcp_address)/metrics"
    valid metrics
    contains "$(sed -n 1p metrics)" '# warning: we"b: 1 series not published'
    # countd's own series move between the two readings, and a command warns on stderr.
    diff <(ctr-ls --format prometheus | grep -v countd_) <(sed 1d metrics | grep -v countd_)
}

@test "Prometheus's sum over two countds is the true total, across a restart of the program" {
    needs prometheus
    local targets=() directory
    for directory in one two; do
        own_countd $directory -i 100ms
        start program web label code 200 counter http requests add 1000 \
            timer clang parse observe 1000000
    done
    local web=$pid
    start_awkward
    scrape "${targets[@]}"
    scraped 2000 'sum(http_requests_total{program="web",code="200"})'

    stop "$web"
    start program web label code 200 counter http requests add 234 timer clang parse observe 5
    scraped 2234 'sum(http_requests_total)'
    prints 0 promql 'sum(resets(http_requests_total[1m]))'
    prints 3 promql 'sum(clang_parse_seconds_count)'
    prints 1 promql 'sum(clang_parse_seconds_bucket{le="0.000000255"})'
    within 10 "$(promql 'histogram_quantile(0.99, sum by (le) (clang_parse_seconds_bucket))')" 0.001
    prints 6 promql 'sum(a_x_y_total)'
    scraped "$(ask /metrics | grep -cv '^#')" "count({job=\"${targets[1]}\", program=~\".+\"})"
}

# timer_steps [NANOSECONDS...]: steps for play. Each timer has 1,501 times that spread over two
# decades around its label, or are all that time. A fixed sequence stands in for chance.
timer_steps() {
    awk -v times="1e3 7e3 1e5 3e6 2.94e8 5e9 8e10 6e11 $*" 'BEGIN {
        count = split(times, centres)
        for (c = 1; c <= count; c++) {
            printf "label ns %s timer spread time", centres[c]
            for (i = 1; i <= 1501; i++) {
                u = (i * 0.6180339887 + c / 9) % 1
                printf " observe %.0f", centres[c] * exp(log(u / (1 - u)) / 5)
            }
            printf " label ns %s timer steady time observe %.0f\n", centres[c], centres[c]
        }
    }'
}

# quantiles_within PERCENT COUNT METRIC...: Prometheus has that many series of those metrics, and
# each quantile of each is so near to ctr-ls's.
quantiles_within() {
    local rank name
    for rank in 50:0.5 99:0.99 99.9:0.999; do
        ctr-ls -o name,value "*.time:p${rank%:*}" | sed 's/\.time{ns="/ /; s/"}[^\t]*//' >ours
        for name in "${@:3}"; do
            ask_prometheus "histogram_quantile(${rank#*:}, $name)" |
                grep -oP '"ns":"\K[^"]*|,"\K[^"]*(?="\])' | paste - - |
                sed "s/^/${name%%_*} /; s/$/ $name $rank/"
        done >theirs
        awk -v bound="$1" -v count="$2" 'NR == FNR { ours[$1, $2] = $3; next }
            { error = 100 * ($3 * 1e9 / ours[$1, $2] - 1); print $0, error }
            !(error > -bound && error < bound) { failed = 1 }
            END { exit failed || FNR != count }' ours theirs
    done
}

# The worst case is a time just above a power of two, such as 1,024 ns or 268,435,456.
@test "by default, Prometheus's quantiles are within 25% of ctr-get's, from 1 us to an hour" {
    needs prometheus
    local targets=() steps interval=2s
    read -rd '' -a steps < <(timer_steps 1024 268435456) || true
    own_countd plain
    start program web "${steps[@]}" label ns 3.6e12 timer steady time observe 3600000000000
    scrape "${targets[@]}"
    scraped 11 'count(steady_time_seconds_count)'
    quantiles_within 25 21 {spread,steady}_time_seconds_bucket
}

@test "with --buckets 16 or --native-histograms, they are within 6%" {
    needs prometheus
    local targets=() steps interval=2s
    read -rd '' -a steps < <(timer_steps) || true
    own_countd native --native-histograms
    start program web "${steps[@]}"
    own_countd fine --buckets 16
    start program web "${steps[@]}"
    scrape "${targets[@]}"
    scraped 16 'count(spread_time_seconds) + count(spread_time_seconds_count)'
    quantiles_within 6 32 {spread,steady}_time_seconds{,_bucket}
}

@test "Prometheus gets the same series, labels and values from protobuf as from text" {
    needs prometheus
    local targets=() options
    for options in --buckets=1 --native-histograms; do
        own_countd "${options#--}" $options
        start_awkward
        start program web histogram a size observe 0 observe 0 observe 1 observe 2 observe 1000 \
            timer a idle gauge a level set -3 value a load set 0.75 gauge '' up set 0 timer scrape duration observe 5
    done
    scrape "${targets[@]}"
    local text="job=\"${targets[0]}\"" native="job=\"${targets[1]}\""
    plain_series() {
        ask_prometheus "{$1, program=~'we.*', __name__!~'.*_(bucket|sum|count)'}" |
            jq -c '.data.result[] | select(.value) | [(.metric | del(.job, .instance)), .value[1]]' | sort
    }
    scraped 2 'count(a_level)'
    plain_series "$text" >from-text
    (($(wc -l <from-text) > 20))
    plain_series "$native" | diff from-text -
    prints 0.75 promql "a_load{$native}"
    prints 5 promql "histogram_count(a_size{$native})"
    prints 1003 promql "histogram_sum(a_size{$native})"
    prints 0.4 promql "histogram_fraction(-0.5, 0.5, a_size{$native})"
    prints 0.8 promql "histogram_fraction(-0.5, 2, a_size{$native})"
    prints 0 promql "histogram_count(a_idle_seconds{$native})"
    prints 1 promql "histogram_count(exported_scrape_duration_seconds{$native})"
    prints 2 promql 'count(up)'
}

@test "VictoriaMetrics takes every series" {
    needs victoria-metrics
    start_awkward
    start_countd --listen 127.0.0.1:0 --expose all --buckets 4 --native-histograms
    scrape_config "$(tcp_address)" >scrape.yml
    spawn victoria-metrics -promscrape.config scrape.yml -storageDataPath data \
        -httpListenAddr 127.0.0.1:0 -search.latencyOffset 1ms -search.disableCache 2>victoria.log
    eventually address_of "$pid"
    prometheus=$(address_of "$pid")
    flushed() {
        curl -sSf --noproxy '*' "http://$prometheus/internal/force_flush" && promql "$1"
    }
    eventually prints "$(ask /metrics | grep -c '^[^#].*program="we')" flushed 'count({program=~"we.*"})'
    prints 6 promql 'sum(a_x_y_total)'
    prints 1 promql 'lag_of_seconds_bucket{le="0.000000255"}'
}

@test "the manual's textfile recipe feeds node_exporter, across a restart and until countd stops" {
    needs prometheus-node-exporter
    local recipe exporter
    recipe=$(sed -n '/^\.Ss With node_exporter/,/^\.Ed/p' "$SOURCE/man/countd-http.7" |
        sed "1,/^\.Bd/d; \$d; s|/dev/shm/countd.0.sock|$(socket)|; s|^cd [^ ]*|cd .|")
    exported() {
        sh -c "$recipe" 2>/dev/null
        curl -sSf --noproxy '*' "http://$exporter/metrics" >scraped
        grep -x 'node_textfile_scrape_error 0' scraped >/dev/null &&
            sed -n 's/^cache_hits_total{.*} //p' scraped
    }
    start_countd
    start_awkward
    spawn prometheus-node-exporter --web.listen-address 127.0.0.1:0 --collector.disable-defaults \
        --collector.textfile --collector.textfile.directory . 2>exporter.log
    eventually address_of "$pid"
    exporter=$(address_of "$pid")
    start program web counter cache hits add 7
    prints 7 exported
    same "$(grep -c 'program="we' scraped)" "$(grep -c 'program="we' countd.prom)"
    stop "$pid"
    prints 7 exported
    start program web counter cache hits add 1
    prints 8 exported
    stop "$countd_pid"
    prints '' exported
}

@test "rates, ratios and groups agree with those of a Prometheus that scraped the same countd" {
    needs prometheus
    start_countd -i 20ms --listen 127.0.0.1:0 --expose all
    start program web label route /a label code 200 counter HTTP Requests tick 4 9 \
        label route /a label code 503 counter HTTP Requests tick 4 1
    start program web label route /b label code 200 counter HTTP Requests tick 4 30
    interval=100ms scrape "$(tcp_address)"
    eventually agrees_with_prometheus
}

# Within a tenth, since Prometheus extrapolates to the ends of the range.
agrees_with_prometheus() {
    local end=$((EPOCHSECONDS - 1)) ours theirs
    local past=(--until "@$end" -w 3s) range="[3s] @ $end"
    mapfile -t ours < <(ctr-get "${past[@]}" --rate --by route http.requests | cut -f 2 &&
        ctr-get "${past[@]}" -x 'http.requests{code~"5*"} / http.requests')
    mapfile -t theirs < <(promql "sort(sum by (route) (rate(http_requests_total$range)))" &&
        promql "sum(increase(http_requests_total{code=~\"5..\"}$range)) / sum(increase(http_requests_total$range))")
    same "${#ours[@]} ${#theirs[@]}" '3 3' &&
        within 10 "${theirs[0]}" "${ours[0]}" && within 10 "${theirs[1]}" "${ours[1]}" &&
        within 10 "${theirs[2]}" "${ours[2]}"
}
