# shellcheck shell=bash
# Tracing. A program makes 10 million empty spans at a million a second, and ctr-trace writes them
# to a file as lines. Its peak memory, ring included, is compared with that for a tenth as many.
# The cost of a recorded span is the program's CPU time for 400,000, less that with no tracer;
# it includes the page faults of the ring's first filling.
. "$(dirname "$0")/lib.sh"

cc "${include[@]}" -o spans "$top/tests/programs/spans.c" "${link_shared[@]}"

race 1 sh -c 'exec ctr-trace -- spans paced 1000000 >short' \
    ::: sh -c 'exec ctr-trace -- spans paced 10000000 >trace 2>>warnings'
target "spans lost of 10 million, at a million a second" "10000000 - $(wc -l <trace)" == 0 spans
# On a busy machine the program falls behind its pace, and then that figure proves nothing.
target "time that they took" "${wall[1]} / 1000" '<=' 10.5 s
target "warnings of a loss, the warm-up included" "$(wc -l <warnings)" == 0 lines
figure "processors that the two kept busy" "${cpu[1]} / ${wall[1]}"
figure "ctr-trace's peak memory" "${memory[1]} / 1024" MiB
target "that, over its peak for a tenth as many" "${memory[1]} / ${memory[0]}" '<=' 1.1
rm short trace

# A new arena records for two seconds with no tracer, so the program is timed alone.
race 9 spans burst 400000 ::: CTR_TRACE=0 spans burst 400000 ::: CTR_TRACE=1000000 spans burst 400000
figure "a recorded span costs the program" "(${cpu[1]} - ${cpu[0]}) / 0.4" ns
figure "one that --longer-than leaves out" "(${cpu[2]} - ${cpu[0]}) / 0.4" ns

# With the ring filled. The contest's rounds are short, so that all fall within those two seconds.
compile contest -fno-unroll-loops -DTURNS=4000 "$top/tests/bench/contest-ours.c"
CTR_TRACE=0 timeout 2 contest 1 libcounter-span two-clock-reads >costs || {
    skipped "the machine is too busy to time a traced span before recording ends"
    exit
}
{ read -r _ span _ && read -r _ clocks _; } <costs
figure "a traced span, in a loop" "$span" ns
target "traced span / two-clock-reads" "$span / $clocks" '<=' 2.6
