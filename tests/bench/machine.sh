# shellcheck shell=bash
# How long the default store keeps the host's series, on a simulated clock.
# ctr-host beside node_exporter, with 500 processes, of which 25 wake ten times a second. The speed
# of the parser of Prometheus's text. And how far ctr-host is from sar and pidstat under a load.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=countd.bash
. "$top/tests/bench/countd.bash"

build_history
read -r _ _ hours < <("$history" host "$shared/store")
target "the host and 200 counters, in the default store" "$hours / 86400" '>=' 365 d
rm "$shared/store"

have ctr-host libproc2-dev || exit 0
have prometheus-node-exporter prometheus-node-exporter || exit 0
have sar sysstat || exit 0

# Milliseconds of CPU time, with those of threads that have ended.
cpu_of() {
    python3 -c 'import sys, time; print(time.clock_gettime(~int(sys.argv[1]) << 3 | 2) * 1000)' "$1"
}

resident_of() {
    awk '$1 == "VmRSS:" { print $2 }' "/proc/$1/status"
}

crowd=()
mkfifo never
for i in $(seq $((500 - $(ps -e --no-headers | wc -l)))); do
    if ((i <= 25)); then bash -c 'while :; do read -rt 0.1 <>never; done' & else sleep 600 & fi
    crowd+=($!)
done
prometheus-node-exporter --web.listen-address 127.0.0.1:0 2>exporter.log &
exporter=$!
await grep -q 'Listening on" address=' exporter.log
url=http://$(sed -n 's/.*Listening on" address=//p' exporter.log)/metrics
countd -i 250ms 2>countd.log &
ctr-host -i 250ms &
host=$!
curl -sSf --noproxy '*' "$url" >node.prom
await ctr-get host.load

ours=$(cpu_of $host) theirs=$(cpu_of $exporter) began=$EPOCHREALTIME
for _ in {1..40}; do
    curl -sSf --noproxy '*' --compressed "$url" >/dev/null
    sleep 0.25
done
ours=$(calc "($(cpu_of $host) - $ours) / (($EPOCHREALTIME - $began) / 0.25)")
theirs=$(calc "($(cpu_of $exporter) - $theirs) / 40")
figure "processes" "$(ctr-get process.count)"
figure "ctr-host, a reading" "$ours" ms
figure "node_exporter, a reading" "$theirs" ms
target "CPU time, ctr-host / node_exporter" "$ours / $theirs" '<=' 0.333
figure "ctr-host, resident" "$(resident_of $host) / 1024" MiB
target "memory, ctr-host / node_exporter" "$(resident_of $host) / $(resident_of $exporter)" '<=' 0.333
stop $exporter "${crowd[@]}"

# apart OURS THEIRS: in percent.
apart() {
    calc "100 * sqrt(($1 / $2 - 1) ^ 2)"
}

cp "$(command -v awk)" burner
./burner 'BEGIN { for (i = 0; i < 1e6; i++) held[i]; for (;;) i++ }' &
burner=$!
sleep 2
pidstat -u -r -h -p $burner 10 1 >pidstat.txt &
sar -u ALL 10 1 >sar.txt
wait $!
range=(-w 10s --until "@$EPOCHREALTIME")
target "process.cpu_ns, from pidstat's" "$(apart "$(ctr-get "${range[@]}" --rate \
    'process.cpu_ns{command="burner"}') / 1e7" "$(awk 'END { print $8 }' pidstat.txt)")" '<=' 3 %
target "process.resident_bytes, from pidstat's" "$(apart "$(ctr-get \
    'process.resident_bytes{command="burner"}') / 1024" "$(awk 'END { print $13 }' pidstat.txt)")" '<=' 3 %
target "host.cpu_ns in user mode, from sar's" "$(apart "100 * $(ctr-get "${range[@]}" \
    -x 'host.cpu_ns{mode="user"} / host.cpu_ns')" "$(awk 'END { print $3 + $10 }' sar.txt)")" '<=' 3 %
target "host.memory_available_bytes, from free's" "$(apart "$(ctr-get host.memory_available_bytes)" \
    "$(free -b | awk '/^Mem:/ { print $7 }')")" '<=' 1 %
stop $burner $host

# A reply as large as 64 machines' of this kind, and one of histograms with every bucket in use.
for i in {1..64}; do
    sed -E "s/^(# [A-Z]+ )?([a-z])/\1m${i}_\2/" node.prom
done >machines.prom
awk 'BEGIN {
    print "# TYPE http_request_duration_seconds histogram"
    count = split("0.005 0.01 0.025 0.05 0.1 0.25 0.5 1 2.5 5 10 +Inf", bounds)
    for (route = 1; route <= 3000; route++) {
        labels = "code=\"200\",method=\"get\",route=\"/api/v1/route/" route "\""
        for (i = 1; i <= count; i++)
            printf "http_request_duration_seconds_bucket{%s,le=\"%s\"} %d\n", labels, bounds[i], 1000 * i
        printf "http_request_duration_seconds_sum{%s} 12345.678\n", labels
        printf "http_request_duration_seconds_count{%s} %d\n", labels, 1000 * count
    }
}' >histograms.prom
echo 'a 1' | tee -a machines.prom histograms.prom >tiny.prom
race 15 ctr-ls -f tiny.prom a ::: ctr-ls -f machines.prom a ::: ctr-ls -f histograms.prom a
target "node_exporter's text is read at" "$(wc -c <machines.prom) / (${cpu[1]} - ${cpu[0]}) / 1000" '>=' 100 MB/s
target "full histograms are read at" "$(wc -c <histograms.prom) / (${cpu[2]} - ${cpu[0]}) / 1000" '>=' 100 MB/s
