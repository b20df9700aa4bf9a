# shellcheck shell=bash
# The commands beside the tools that a user would weigh them against.
. "$(dirname "$0")/lib.sh"

# writer COUNTERS: a live program, in place of the last.
writer() {
    [ -z "${writer-}" ] || stop "$writer"
    rm -f "$CTR_DIR"/ctr.* ready
    define "$1" 0 stay >ready &
    writer=$!
    await test -s ready
}

# On loopback, with no backend or management port: it only has to publish its counters.
against_varnishstat() {
    local varnishd folder=$scratch/varnish
    PATH=$PATH:/usr/sbin have varnishd varnish || return 0
    PATH=$PATH:/usr/sbin varnishd -F -j none -n "$folder" -a 127.0.0.1:0 -T none -b none \
        -s malloc,1m &>varnishd.log &
    varnishd=$!
    await grep -q 'Child starts' varnishd.log
    figure "varnishstat -1 lists" "$(varnishstat -1 -n "$folder" | wc -l)" series
    race 300 ctr-ls ::: varnishstat -1 -n "$folder"
    figure "ctr-ls of 330 series" "${wall[0]}" ms
    target "ctr-ls / varnishstat -1" "${wall[0]} / ${wall[1]}" '<=' 0.5
    stop $varnishd
}

compile define
writer 330
echo 1 >"$shared/small"
race 1000 ctr-get bench.series_0 ::: cat "$shared/small"
figure "ctr-get of one series among 330" "${wall[0]}" ms
target "ctr-get / cat" "${wall[0]} / ${wall[1]}" '<=' 1.5
race 1000 ctr-check 'bench.series_0 >= 0' ::: ctr-get bench.series_0
target "ctr-check / ctr-get" "${wall[0]} / ${wall[1]}" '<=' 1.5
against_varnishstat

writer 100000
ctr-ls | shuf >shuffled
[ "$(wc -l <shuffled)" = 100000 ]
race 11 ctr-ls ::: sort --parallel=1 shuffled ::: ctr-ls --json ::: ctr-get bench.series_0
figure "ctr-ls of 100,000 series" "${wall[0]}" ms
target "ctr-ls / sort of its shuffled output" "${wall[0]} / ${wall[1]}" '<=' 3
figure "ctr-ls --json of them" "${wall[2]}" ms
figure "ctr-ls --json, peak memory" "${memory[2]} / 1024" MiB
target "ctr-ls --json / tsv, peak memory" "${memory[2]} / ${memory[0]}" '<=' 1.25
figure "ctr-get of one series among 100,000" "${wall[3]}" ms
