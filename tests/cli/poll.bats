#!/usr/bin/env bats
# ctr-poll, on files, commands and real exporters.
# shellcheck disable=SC2154,SC2016 # the helpers set $pid and the like; sh expands later

load helpers
load countd
load relay
load servers

# says LINE...: the source is now these lines.
says() {
    printf '%s\n' "$@" >source.new
    mv source.new source.prom
}

# start_poll [ARGUMENT...]: sets $poll, and returns after the first reading. It logs to poll.log.
start_poll() {
    (($#)) || set -- source.prom
    spawn ctr-poll -P app -i 20ms "$@" 2>>poll.log
    poll=$pid
    eventually ctr-get -p "$poll" up
}

# turn LINE...: the source says these, and ctr-poll has published them.
turn() {
    turns=$((${turns:-0} + 1))
    says "$@" "zz_turn $turns"
    eventually prints "$turns" ctr-get --direct zz_turn
}

# fails_with CAUSE ARGUMENT...: up is 0, and the log has one line, however many rounds there are.
fails_with() {
    rm -f poll.log
    start_poll "${@:2}"
    prints 0 ctr-get up
    is_set_again up
    stop "$poll"
    contains "$(<poll.log)" "$1"
    same "$(wc -l <poll.log)" 1
}

@test "counters count from the first reading, in nanoseconds or with fractions carried" {
    says 'jobs_total 1000' 'cost_total 0.5' 'cpu_seconds_total 7.25'
    start_poll
    prints $'1\n0' ctr-get up jobs
    turn 'jobs_total 1005' 'cost_total 0.9' 'cpu_seconds_total 7.5'
    prints $'5\n0\n250000000' ctr-get jobs cost cpu_ns
    turn 'jobs_total 1005' 'cost_total 1.3' 'cpu_seconds_total 7.5'
    prints 1 ctr-get cost
}

@test "the source's restart makes no total fall, and a count that wavers is no restart" {
    says 'jobs_total 1000' 'errors_total{code="500"} 1'
    start_poll
    turn 'jobs_total 998' 'errors_total{code="500"} 1'
    turn 'jobs_total 1010' 'errors_total{code="500"} 1'
    prints 10 ctr-get jobs
    turn 'jobs_total 3'
    prints 13 ctr-get jobs
    turn 'jobs_total 3' 'errors_total{code="500"} 1'
    prints 1 ctr-get errors
}

@test "a series that is new counts from zero, and one that was out of sight makes no burst" {
    says 'jobs_total{queue="a"} 70' 'reads_total 500'
    start_poll
    turn 'jobs_total{queue="a"} 70' 'jobs_total{queue="b"} 2000000' 'errors_total 1' 'old_total 9e9'
    prints $'2000000\n1\n0' ctr-get jobs errors old
    turn 'reads_total 504'
    prints 4 ctr-get reads
}

# A kill in the middle of saving costs a round, which is not what the next test is about.
is_stopped_between_saves() {
    kill -STOP "$poll"
    eventually grep '^State:.T' "/proc/$poll/status"
    holds 'has("series")' <"$(echo "$CTR_DIR"/.ctr-relay.*)" && return
    kill -CONT "$poll"
    return 1
}

@test "its own restart, even by SIGKILL, loses nothing and counts nothing twice" {
    local signal count=100
    histogram() {
        printf '%s\n' '# TYPE t_seconds histogram' "t_seconds_bucket{le=\"1\"} $1" "t_seconds_count $1"
    }
    start_countd -i 20ms
    says 'jobs_total 100' "$(histogram 100)"
    start_poll
    for signal in TERM KILL TERM; do
        turn "jobs_total $((count += 10))" "$(histogram "$count")"
        eventually is_stopped_between_saves
        kill "-$signal" "$poll"
        [ "$signal" = KILL ] || kill -CONT "$poll"
        stop "$poll"
        says "jobs_total $((count += 5))" "$(histogram "$count")"
        start_poll
    done
    eventually prints $'45\n45' ctr-get --total jobs t:count
    stop "$poll"
    echo 'jobs_total 900' >another.prom
    start_poll another.prom
    prints 0 ctr-get jobs
}

@test "a gauge keeps its decimals, and is absent once it, its source or ctr-poll has gone" {
    start_countd -i 20ms
    says 'heat{room="a"} 21.5' 'heat{room="b"} -0.125' 'up 7' 'most 1.8446744073709552e+19'
    start_poll
    prints $'21.5\n7\n9223372036854775807' ctr-get 'heat{room="a"}' exported_up most
    gone() {
        sampled
        absent --direct "$1"
        absent --daemon "$1"
        absent --total "$1"
        run -2 ctr-check "$1 < 30"
    }
    sampled
    turn 'heat{room="a"} NaN' 'heat{room="b"} -0.125'
    gone 'heat{room="a"}'
    turn 'heat{room="a"} 22'
    eventually prints 22 ctr-get --total heat
    rm source.prom
    eventually prints 0 ctr-get up
    gone heat
    turn 'heat{room="a"} 23'
    same "$(<poll.log)" 'ctr-poll: source.prom: no such file or directory
ctr-poll: source.prom: up again'
    stop "$poll" KILL
    gone heat
    gone up
}

@test "a gauge is as old as its file, or its timestamp" {
    says 'fresh 1' 'stamped 1 1700000000000'
    start_poll
    prints '' ctr-check 'age(fresh:set) < 1h' 'age(stamped:set) > 1d'
    touch -d '2 hours ago' source.prom
    eventually ctr-check 'age(fresh:set) > 1h'
}

@test "observations that come one at a time are spread evenly too, and none above the last bound" {
    start_countd -i 20ms
    cat >source <<'END'
read -r n <n && read -r slow <slow
[ "$n" -eq 63 ] || echo $((n + 1)) >n
echo '# TYPE t_seconds histogram'
echo 't_seconds_bucket{le="1"} 5000'
echo "t_seconds_bucket{le=\"2\"} $((5000 + n))"
echo "t_seconds_bucket{le=\"+Inf\"} $((5000 + n + slow))"
END
    echo 0 >n && echo 0 >slow
    start_poll -i 1ms -- sh source
    eventually prints 63 ctr-get --total t:count
    prints '' ctr-check --total 't:p10 > 1.05s' 't:p10 < 1.15s' 't:p90 > 1.83s' 't:p90 < 1.97s' 't:max <= 2s'
    echo 1 >slow.new && mv slow.new slow
    eventually prints 64 ctr-get --total t:count
    prints '' ctr-check --total 't:p90 < 2s'
    run -2 ctr-check --total 't:max < 1h'
    run -2 ctr-check --direct 't:p99.9 > 1h'
}

@test "a file or a command that is missing, slow, endless or malformed gives up 0 and one line" {
    says 'a 1' 'b{c="d} 2'
    fails_with "source.prom: line 2: the value of 'c' has no closing quote" source.prom
    printf 'a_total 123' >source.prom
    fails_with "the last line, 'a_total 123', has no newline" source.prom
    fails_with 'the reply is empty' /dev/null
    fails_with 'a URL starts with http://' localhost:9100/metrics
    fails_with 'no-such-command: no such file' -- no-such-command
    fails_with 'sh: exit status 3: out of cheese' -- sh -c 'echo a 1; echo out of cheese >&2; exit 3'
    fails_with 'yes: larger than the limit of 64 MiB' -- yes 'a 1'
    fails_with 'sh: no whole reply within 50' --timeout 50ms -- sh -c 'echo a 1; sleep 600 & echo $! >sleeper; wait'
    [ ! -s sleeper ] || eventually eval '! grep -s "^State:.S" /proc/$(<sleeper)/status'
    fails_with 'sh: no whole reply' --timeout 50ms -- sh -c 'echo a 1; exec sleep 600 >&- 2>&-'
}

@test "so does a URL, and the log does not show its password" {
    needs_libcurl
    start_python_exporter
    fails_with "$url/none: The requested URL returned error: 404" "${url/\/\////me:secret@}/none"
    fails_with 'transfer closed' "$url/cut"
    fails_with 'larger than the limit' "$url/endless"
    fails_with 'no whole reply within 50' --timeout 50ms "$url/slow"
    stop "$exporter"
    fails_with 'connect' "$url/metrics"
}

@test "it stops at once, and cleanly, while it waits for a reply" {
    spawn ctr-poll -P app --timeout 1h -- sh -c ': >asked; exec sleep 600'
    eventually test -e asked
    kill "$pid"
    wait "$pid"
    prints 0 arenas_of app
}

@test "-s keeps some series, and those past the limit are a loss for their name alone" {
    says 'a 0' 'b{c="d"} 0' 'b{c="e"} 0' "z{long=\"$(printf %0300d 0)\"} 1"
    start_poll -s a -s 'b{c="d"}' source.prom
    quietly $'a\nb{c="d"}\nup' ctr-ls -o name
    stop "$poll"
    says 'a 0' "$(seq -f 'flood{n="%.0f"} 0' 50010)"
    start_poll -i 1h source.prom
    prints '' ctr-check 'a == 0' 'up == 1'
    run -2 ctr-check 'flood{n="1"} == 0'
    contains "$output" 'past a limit'
}

@test "series that pass do not pile up in the arena or in countd, and the totals go on" {
    local round
    start_countd -i 20ms --size 256K
    says 'jobs_total 0'
    start_poll
    for round in {1..30}; do
        turn "jobs_total $round" 'level 5' "$(seq -f "work_total{id=\"$round-%.0f\"} 1" 400)"
        (($(ctr-ls --direct -P app | wc -l) < 1900))
    done
    eventually quietly $'30\n5' ctr-get --total jobs level
    prints 12000 ctr-get --total work
    eventually eval '(($(pick /v1/status .stale) < 6000))'
}

@test "the source's own up gives way, and not to another of its names" {
    says 'up 7' 'exported_up 8'
    start_poll
    prints $'1\n8\n7' ctr-get up exported_up exported_exported_up
}

@test "a name may change its kind" {
    says '# TYPE a counter' 'a 1'
    start_poll
    turn '# TYPE a gauge' 'a 2.5'
    quietly 2.5 ctr-get a
}

@test "mistakes are refused, and so is a second ctr-poll of one name" {
    refuses 2 'with -P' ctr-poll source.prom
    refuses 2 'expected one URL' ctr-poll -P app
    refuses 2 'expected one URL' ctr-poll -P app a b
    refuses 2 'expected one URL' ctr-poll -P app --
    CTR_DIR=$CTR_DIR/none refuses 2 'cannot make an arena' ctr-poll -P app source.prom
    start_poll
    refuses 2 'another process publishes app' ctr-poll -P app source.prom
}

# is_read_whole URL: ctr-poll has a series for each that Prometheus's Python client finds there.
is_read_whole() {
    curl -sSf --noproxy '*' "$1" >reply.prom
    local expected
    expected=$("$python" -c 'import math, sys
from prometheus_client.openmetrics import parser as open_metrics
from prometheus_client import parser
text = open(sys.argv[1]).read()
families = (open_metrics if text.endswith("# EOF\n") else parser).text_string_to_metric_families(text)
print(sum(math.isfinite(sample.value) and sum(map(bool, sample.labels.values())) <= 16
          for family in families for sample in family.samples
          if family.type != "histogram" or not sample.name.endswith(("_bucket", "_sum"))))' reply.prom)
    ((expected > 20))
    same "$(ctr-ls -f reply.prom | wc -l)" "$expected"
    start_poll -i 1h reply.prom
    diff <(ctr-ls -f reply.prom -o name,kind) <(ctr-ls -o name,kind | grep -v $'^up\t')
    stop "$poll"
    start_poll -i 1h "$1"
    prints 1 ctr-get up
    stop "$poll"
}

@test "the Python client is read whole, in both formats" {
    needs_libcurl
    start_python_exporter 1000
    is_read_whole "$url/metrics"
    is_read_whole "$url/open"
    prints $'0.75\n1' ctr-get -f reply.prom app_load 'app_state{app_state="serving"}'
}

@test "node_exporter, redis_exporter and Prometheus itself are read whole" {
    needs_libcurl
    needs_python_client
    needs prometheus-node-exporter && needs prometheus-redis-exporter && needs redis-server && needs prometheus
    spawn redis-server --port 0 --unixsocket "$PWD/redis.sock" --save '' >redis.log
    eventually redis-cli -s redis.sock set a 1
    served_by prometheus-redis-exporter -web.listen-address 127.0.0.1:0 -redis.addr "unix://$PWD/redis.sock"
    prints 1 ctr-get -f reply.prom 'redis_db_keys{db="db0"}'
    served_by prometheus-node-exporter --web.listen-address 127.0.0.1:0
    ctr-get -f reply.prom node_cpu_ns go_memstats_alloc_bytes go_memstats_alloc_bytes_total
    served_by prometheus --web.listen-address 127.0.0.1:0 --config.file /dev/null --storage.tsdb.path data
    ctr-get -f reply.prom prometheus_tsdb_compaction_duration:count
}

served_by() {
    spawn "$@" 2>>servers.log
    eventually address_of "$pid"
    eventually curl -sf --noproxy '*' "http://$(address_of "$pid")/metrics"
    is_read_whole "http://$(address_of "$pid")/metrics"
}
