# shellcheck shell=bash
# What threads' own cells cost in memory and in a reader's time, with 10,000 counters of which each
# thread is busy with 100; and what it costs to fork many workers that have a process gauge.
. "$(dirname "$0")/lib.sh"

compile threads
read -r least_bytes least_time < <(CTR_THREAD_STRIPES=0 threads 1 10000 100)
figure 'with no thread stripes, the arena takes' "$least_bytes / 2^20" MiB
figure 'and a reading' "$least_time / 1000" ms
for count in 1 64 1000; do
    read -r bytes time < <(threads $count 10000 100)
    target "$count threads: memory over that" "$bytes / $least_bytes" '<=' 1.25
    target "$count threads: a reading over that" "$time / $least_time" '<=' 1.25
done

compile workers
race 3 workers 200 ::: workers 2000
figure 'CPU time for 2,000 workers with a process gauge' "${cpu[1]} / 1000" s
figure 'that, over the time for 200' "${cpu[1]} / ${cpu[0]}" x
