# shellcheck shell=bash
# ctr-poll and a real Prometheus read one exporter once a second, while first the exporter and then
# ctr-poll is restarted. Their rates and quantiles are compared over a range that holds both.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

have prometheus prometheus || exit 0
/usr/bin/python3 -c 'import prometheus_client' 2>/dev/null ||
    { skipped "the Python client is missing (package python3-prometheus-client)" && exit 0; }
export no_proxy=127.0.0.1

start_exporter() {
    /usr/bin/python3 "$top/tests/programs/exporter.py" port 500 &
    exporter=$!
}

start_poll() {
    ctr-poll -P app -i 1s "http://127.0.0.1:$(<port)/metrics" 2>>poll.log &
    poll=$!
}

promql() {
    curl -sSf "http://$prometheus/api/v1/query" --data-urlencode "query=$1" --data "time=$end" |
        jq -nr 'input | .data.result[0].value[1] // error("no result")'
}

# compare WHAT OURS THEIRS PERCENT
compare() {
    target "$1, from Prometheus's" "100 * sqrt(($2 / $3 - 1) ^ 2)" '<=' "$4" %
}

start_exporter
await test -s port
echo "{global: {scrape_interval: 1s}, scrape_configs: [{job_name: app, static_configs:
    [{targets: ['127.0.0.1:$(<port)']}]}]}" >prometheus.yml
prometheus --config.file prometheus.yml --storage.tsdb.path data \
    --web.listen-address 127.0.0.1:0 2>prometheus.log &
countd 2>countd.log &
start_poll
await grep -q 'Listening on" address=' prometheus.log
prometheus=$(sed -n 's/.*Listening on" address=//p' prometheus.log)
end='' await promql app_load
sleep 3

# Each loses what the exporter counted after its own last reading: up to a second of the range.
length=120
sleep $((length / 3))
stop "$exporter"
start_exporter
sleep $((length / 3))
stop "$poll"
sleep 3
start_poll
sleep $((length - 2 * (length / 3) - 3))

end=$((EPOCHSECONDS - 1))
range=(--until "@$end" -w "${length}s")
for code in 200 500; do
    compare "the rate of code $code" "$(ctr-get "${range[@]}" --rate "app_requests{code=\"$code\"}")" \
        "$(promql "rate(app_requests_total{code=\"$code\"}[${length}s])")" 1
done
for rank in 50 90 99; do
    compare "p$rank" "$(ctr-get "${range[@]}" "app_request_duration:p$rank") / 1e9" \
        "$(promql "histogram_quantile(0.$rank, rate(app_request_duration_seconds_bucket[${length}s]))")" 7
done
