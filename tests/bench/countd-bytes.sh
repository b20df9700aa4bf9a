# shellcheck shell=bash
# Bytes a sample, beside a real VictoriaMetrics that has imported the same 300 counters of 10,200
# samples and merged them. Ours include names and the samples' real times. Its are of its data
# alone, with times that are exactly a second apart. tests/bench/history.c has the shapes.
. "$(dirname "$0")/lib.sh"
# shellcheck source=countd.bash
. "$top/tests/bench/countd.bash"

# peer PATH [CURL-OPTION...]
peer() {
    curl -sSf --noproxy '*' "http://127.0.0.1:$port$1" "${@:2}"
}

# peer_total METRIC: its sum over the parts of the storage, without the index.
peer_total() {
    peer /metrics | awk -v name="$1" 'index($0, name "{type=\"storage") == 1 { sum += $2 }
        END { printf "%.0f", sum }'
}

peer_is_settled() {
    peer /internal/force_flush
    (($(peer_total vm_rows) == 300 * 10200 && $(peer_total vm_active_merges) == 0))
}

# Sets $theirs.
measure_peer() {
    local server
    port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    victoria-metrics -storageDataPath "peer.$1" -httpListenAddr "127.0.0.1:$port" &>peer.log &
    server=$!
    await peer /health
    "$history" export "$1" | peer /api/v1/import -X POST -T -
    await peer_is_settled
    peer /internal/force_merge
    sleep 1
    await peer_is_settled
    theirs=$(calc "$(peer_total vm_data_size_bytes) / $(peer_total vm_rows)")
    stop "$server"
}

build_history
target 'countd: bytes for 1,000 samples, rising steadily' \
    "1000 * $("$history" bytes "$shared/steady" steady)" '<=' 50 B
if have victoria-metrics victoria-metrics; then
    measure_peer steady
    figure '  VictoriaMetrics' "1000 * $theirs" B
fi
for shape in 'noisy:0 to 99' 'rare:0 to 99, one time in ten' 'large:about 50,000'; do
    ours=$("$history" bytes "$shared/${shape%%:*}" "${shape%%:*}")
    figure "countd: a sample, rising ${shape#*:}" "$ours" B
    have victoria-metrics victoria-metrics || continue
    measure_peer "${shape%%:*}"
    figure '  VictoriaMetrics' "$theirs" B
    target '  against that' "$ours / $theirs" '<=' 1.2
done
