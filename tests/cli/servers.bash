# What the tests that start others' servers load, after helpers. All listen on the loopback alone.
# shellcheck disable=SC2154,SC2034 # spawn sets $pid, and the tests use what these set

export no_proxy=127.0.0.1

# The loopback address that a process listens on, for a server that does not say.
address_of() {
    local port
    port=$(find "/proc/$1/fd" -lname 'socket:*' -printf '%l\n' | tr -dc '0-9\n' |
        awk 'NR == FNR { own[$1]; next } $4 == "0A" && $10 in own { print substr($2, 10) }' \
            - /proc/net/tcp)
    [ "$port" ] && echo "127.0.0.1:$((16#$port))"
}

# start_prometheus OPTION...: on ./prometheus.yml and ./data. Sets $prometheus to its address.
# shellcheck disable=SC2120 # tests give it options
start_prometheus() {
    needs prometheus
    spawn prometheus --config.file prometheus.yml --storage.tsdb.path data \
        --web.listen-address 127.0.0.1:0 "$@" 2>prometheus.log
    eventually grep 'Server is ready' prometheus.log
    eventually address_of "$pid"
    prometheus=$(address_of "$pid")
}

# serve_samples FILE: starts a Prometheus that has those samples, which are in OpenMetrics.
serve_samples() {
    needs promtool
    promtool tsdb create-blocks-from openmetrics "$1" data >/dev/null
    : >prometheus.yml
    start_prometheus
}

# ask_prometheus QUERY: prints its JSON for the time $at, or for now.
ask_prometheus() {
    curl -sSf --noproxy '*' "http://$prometheus/api/v1/query" --data-urlencode "query=$1" -d "time=${at-}"
}

# promql QUERY: prints each value.
promql() {
    ask_prometheus "$1" | jq -r '.data.result[].value[1]'
}

needs_libcurl() {
    grep -q 'define HAVE_LIBCURL' "$CTR_BUILD/config.h" || skip "ctr-poll was built without libcurl"
}

# Sets $python. A distribution's package is for its own Python, which need not be first in $PATH.
needs_python_client() {
    for python in python3 /usr/bin/python3; do
        "$python" -c 'import prometheus_client' 2>/dev/null && return
    done
    skip "Prometheus's Python client is not installed"
}

# start_python_exporter [REQUESTS_A_SECOND]: sets $exporter to its pid, and $url.
start_python_exporter() {
    needs_python_client
    spawn "$python" "$SOURCE/tests/programs/exporter.py" port "$@"
    exporter=$pid
    eventually test -s port
    url=http://127.0.0.1:$(<port)
}
