# shellcheck shell=bash
# Each command's time and memory at ten times the series, the arenas and the stripes.
. "$(dirname "$0")/lib.sh"

compile define
export CTR_KEEP=1

# populate FOLDER ARENAS SERIES STRIPES: live arenas, and a snapshot of them for ctr-diff.
populate() {
    local i
    mkdir "$shared/$1"
    : >ready
    for ((i = 0; i < $2; i++)); do
        CTR_DIR=$shared/$1 CTR_STRIPES=$4 define "$3" 0 stay >>ready &
    done
    await all_ready "$2"
    CTR_DIR=$shared/$1 ctr-ls --json >"$1.json"
}

all_ready() {
    [ "$(wc -l <ready)" = "$1" ]
}

# compare WHAT LABEL COMMAND...: the command on both folders. The word FILE stands for the snapshot.
compare() {
    local words=("${@:3}")
    race 5 CTR_DIR="$shared/small" "${words[@]/FILE/small.json}" ::: \
        CTR_DIR="$shared/large" "${words[@]/FILE/large.json}"
    target "$1: $2, $(rounded "${cpu[1]}") ms" "${cpu[1]} / ${cpu[0]}" '<=' 13
    target "$1: $2, $(rounded "$(calc "${memory[1]} / 1024")") MiB" \
        "${memory[1]} / ${memory[0]}" '<=' 13
}

# Takes CPU time, because ctr-watch also waits.
compare_commands() {
    local writers
    compare "$1" ctr-ls ctr-ls
    compare "$1" 'ctr-ls --json' ctr-ls --json
    compare "$1" 'ctr-get --sum' ctr-get --sum 'bench.*'
    compare "$1" ctr-watch ctr-watch -i 10ms -c 2
    compare "$1" ctr-diff ctr-diff FILE
    compare "$1" ctr-rm ctr-rm
    mapfile -t writers < <(jobs -p)
    stop "${writers[@]}"
    rm -r "$shared/small" "$shared/large"
}

populate small 1 10000 2
populate large 1 100000 2
compare_commands "100,000 / 10,000 series"

populate small 100 50 2
populate large 1000 50 2
compare_commands "1,000 / 100 arenas"

populate small 1 10000 25
populate large 1 10000 256
compare_commands "256 / 25 stripes"
