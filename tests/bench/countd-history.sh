# shellcheck shell=bash
# How far countd's history reaches, and what it costs to ask and to write. tests/bench/history.c
# fills the real store on a simulated clock, until every tier has overflowed.
# - ctr-get -f reads a range from that file.
# - A real countd then opens the store of 1,000 counters, and a range that starts in each tier is
#   raced against a direct ctr-get of the same series.
# - That countd then samples 1,000 busy counters at 1 ms, with the store on the scratch disk. A day
#   is 86,400 samples of what it wrote, plus a page each 30 seconds for the end of the journal, which
#   the kernel writes back that often while it is still being filled. Half of that comes at
#   checkpoints, some 3,000 samples apart, so the mean is over 40,000.
. "$(dirname "$0")/lib.sh"
# shellcheck source=countd.bash
. "$top/tests/bench/countd.bash"

# Not write_bytes, which counts all of a large folio for one dirty page, though the disk gets one.
written() {
    awk '$1 == "wchar:" { print $2 }' "/proc/$daemon/io"
}

build_history
compile rising
read -r seconds minutes hours _ < <("$history" fill "$shared/store" 64 1000 0 1 13000 20000 24000)
target 'countd: 1,000 counters in 64M, each second for' "$seconds / 3600" '>=' 3 h
target '  each minute for' "$minutes / 86400" '>=' 7 d
target '  each hour for' "$hours / 86400" '>=' 365 d
figure '  in a file of' "$(stat -c %s "$shared/store") / 2^20" MiB

mv "$shared/store" store
race 20 ctr-get -f store --since -2h --until -1h rising.c500 ::: \
    ctr-get -f store --since -300d --until -30d rising.c500
target "ctr-get -f: a range of seconds from that store's file" "${wall[0]}" '<=' 200 ms
target '  of hours' "${wall[1]}" '<=' 200 ms

start_daemon --size 64M --store store
rising 1000 1 "$daemon" 3600000000 &
writer=$!
await ctr-get rising.c999
race 200 ctr-get --direct rising.c500 ::: ctr-get --since -2h --until -1h rising.c500 ::: \
    ctr-get --since -5d --until -2d rising.c500 ::: ctr-get --since -300d --until -30d rising.c500
target 'countd: a range of seconds, against a direct read' "${wall[1]} / ${wall[0]}" '<=' 2
target '  of minutes' "${wall[2]} / ${wall[0]}" '<=' 2
target '  of hours' "${wall[3]} / ${wall[0]}" '<=' 2
stop "$writer" "$daemon"

start_daemon --size 64M --store store -i 1ms
rising 1000 1 "$daemon" 100 &
writer=$!
await has_rounds 2
rounds=$(ctr-get rising.rounds) before=$(written)
for more in {1..40}000; do
    await has_rounds $((rounds + more))
done
kill -STOP "$writer"
target 'countd: written in a day, with 1,000 busy counters' \
    "(($(written) - $before) / ($(ctr-get rising.rounds) - $rounds) * 86400 + 2880 * 4096) / 1e6" \
    '<=' 200 MB
samples=$(status samples) before=$(written)
await has_samples $((samples + 3000))
figure '  and for a sample when idle' "($(written) - $before) / ($(status samples) - $samples)" B
