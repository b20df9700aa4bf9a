#!/usr/bin/env bats
# One question gets one answer from every source: arenas, a snapshot, countd, countd's store as it is
# being written, and what ctr-save makes of either. Each test plays random lives with one kind of
# loss, and then puts random requests to them all.
# shellcheck disable=SC2154 # the helpers set $pid and $countd_pid
load helpers
load countd

# choose WORD...: sets $chosen. A command substitution would draw from a generator of its own.
choose() {
    shift $((RANDOM % $#))
    chosen=$1
}

# Adds an update of each kind of series to $steps.
add_updates() {
    steps+=(counter Jobs Done add $((RANDOM + 1))
        label code "$((RANDOM % 3))00" counter HTTP Requests add $((RANDOM % 99 + 1))
        histogram Body Bytes observe $((RANDOM * 31)) timer Work Time observe $((RANDOM * 1000))
        gauge Pool Size add $((RANDOM % 50 + 1)) value Room Heat set $((RANDOM % 40)))
}

# start_life PROGRAM [STEP...]: it counts and waits three times, and takes the steps after the first.
start_life() {
    local steps=(program "$1")
    add_updates
    steps+=(wait "${@:2}")
    add_updates
    steps+=(mark "deploy $RANDOM" wait)
    add_updates
    start "${steps[@]}"
    lives+=("$pid")
}

# A time after all that has been counted so far has been sampled, and before the next sample.
now_sampled() {
    sampled 2
    times+=("@${EPOCHREALTIME/,/.}")
    sampled
}

# play_lives SEED [STEP...]: the steps are one process's, and may cause a loss.
play_lives() {
    local life steps=(program batch)
    RANDOM=$1 lives=() times=()
    start_countd -i 50ms --store store
    start_life web
    start_life worker
    start_life web "${@:2}"
    now_sampled
    for life in "${lives[@]}"; do resume "$life"; done
    add_updates
    play "${steps[@]}"
    now_sampled
    for life in "${lives[@]}"; do resume "$life"; done
    stop "${lives[0]}"
    now_sampled
}

save_all() {
    stored
    # A snapshot would repeat its plain warnings, whatever it was asked. Its losses stay.
    ctr-ls --json 2>/dev/null | jq '.warnings = []' >snapshot
    ctr-save saved 2>/dev/null
    ctr-save -f store resaved 2>/dev/null
}

# What a command printed, its exit status, and whether it told of a loss. Only a sentence differs by
# the source, since an arena knows its own name and the ledger only its program's.
outcome() {
    local status=0
    "$@" 2>errors || status=$?
    echo "status $status"
    [ -s errors ] || return 0
    grep -oE 'not published|lost|negative|titles|too many comb|was not running|found gone|may lack' errors |
        sort -u || true
}

# agree SOURCE... -- COMMAND...: each source is some options.
agree() {
    local sources=() source expected actual
    while [ "$1" != -- ]; do
        sources+=("$1")
        shift
    done
    # shellcheck disable=SC2086 # a source is split into its options
    for source in "${sources[@]}"; do
        actual=$(outcome "$2" $source "${@:3}")
        [ "$actual" = "${expected:=$actual}" ] || {
            echo "${*:2}: '${sources[0]}' (<) and '$source' (>) differ"
            diff <(echo "$expected") <(echo "$actual") | sed -n 1,20p || true
            cat errors
            return 1
        } >&2
    done
    echo "$expected" >>outcomes
}

FILTERS=('' '' '-P web' '-P w*' '--kind counter,timer' '--exclude pool.*' '-l code=1*')

# choose_question FILTER...: sets $question to a command line, but for its source and its time.
choose_question() {
    local name filter
    choose "${@-}"
    read -ra filter <<<"$chosen"
    choose jobs.done http.requests 'http.requests{code="100"}' 'http.requests{code~"*00"}' body.bytes \
        body.bytes:sum body.bytes:p90 work.time:mean pool.size paths.hit 'paths.hit{path="a"}' no.such
    name=$chosen
    case $((RANDOM % 6)) in
    0) question=(ctr-get "$name") ;;
    1) question=(ctr-get --by code http.requests) ;;
    2) question=(ctr-get -x "$name / jobs.done") ;;
    3) question=(ctr-ls --sum -o 'program,name,kind,value,p50,sum') ;;
    4) question=(ctr-ls --by code -x 'share = http.requests / jobs.done' -o 'program,name,value' "$name") ;;
    5) question=(ctr-check -v "$name < $((RANDOM * 2))") ;;
    esac
    question+=("${filter[@]}")
}

ask_of_the_present() {
    local sources=(--direct '-f snapshot' --daemon '-f store' '-f saved' '-f resaved' --)
    agree "${sources[@]}" ctr-ls -o program,pid,name,kind,value,p99,help -P 'w*'
    agree "${sources[@]}" ctr-ls -o name,value -p "${lives[1]}" --exclude 'room.*'
    agree "${sources[@]}" ctr-check 'jobs.done > 0' 'paths.hit{path="a"} < 9'
    for _ in {1..12}; do
        choose_question "${FILTERS[@]}"
        agree "${sources[@]}" "${question[@]}" --exclude 'countd.*'
    done
}

ask_of_the_past() {
    local sources=('' '-f store' '-f saved' '-f resaved' --) when
    local range=(--since "${times[0]}" --until "${times[2]}")
    for _ in {1..16}; do
        choose "${range[*]}" "--since ${times[1]} --until ${times[2]}" "--at ${times[1]}" \
            "--since ${times[0]} --until mark:deploy*" "--since ${times[0]} -w 200ms"
        read -ra when <<<"$chosen"
        choose_question "${FILTERS[@]}"
        agree "${sources[@]}" "${question[@]}" "${when[@]}" --exclude 'countd.*'
    done
    agree "${sources[@]}" ctr-get --total jobs.done body.bytes:max
    agree "${sources[@]}" ctr-get --rate "${range[@]}" jobs.done pool.size
    agree "${sources[@]}" ctr-get "${range[@]}" pool.size:min pool.size:max
    agree "${sources[@]}" ctr-get --history --json "${range[@]}" jobs.done work.time:p50
    agree "${sources[@]}" ctr-get --history --step 100ms "${range[@]}" --by code http.requests
    agree "${sources[@]}" ctr-ls "${range[@]}" -P 'w*' -o program,pid,name,value
    agree "${sources[@]}" ctr-diff "${range[@]}" -P 'w*' --limit 'jobs.done <= +1'
    agree "${sources[@]}" ctr-why --since "${times[1]}" --until "${times[2]}" -P 'w*' -n 3

    # A part of the store, and a snapshot of a range, answer for what they hold.
    ctr-save "${range[@]}" -P web part 2>/dev/null
    ctr-ls "${range[@]}" -P web --json 2>/dev/null | jq '.warnings = []' >range
    for _ in {1..4}; do
        choose_question ''
        agree "${range[*]}" "-f part ${range[*]}" -- "${question[@]}" -P web
    done
    agree "${range[*]}" "-f part ${range[*]}" '-f range' -- ctr-ls -P web -o pid,name,value,p50
}

# all_agree WORDS: WORDS are from the sentence of the loss that some answers must have had, or ''.
all_agree() {
    save_all
    ask_of_the_present
    ask_of_the_past
    grep -q '^status 0' outcomes
    if [ "$1" ]; then
        grep -qx "$1" outcomes
    else
        run -1 grep -xE '[a-z ]+' outcomes
    fi
}

@test "every source agrees where nothing was lost" {
    play_lives 1
    all_agree ''
}

@test "every source agrees on a series that was past a limit" {
    play_lives 2 label why "$(printf %0399d 0)" counter Jobs Done add 1
    all_agree 'not published'
}

@test "every source agrees on a name that was taken by another kind" {
    play_lives 3 gauge HTTP Requests add 1 gauge Jobs Done add 1
    all_agree 'not published'
}

@test "every source agrees on an arena that was full" {
    # On another CPU an observation would be lost too, and only an arena's max would have it.
    taskset -pc "$(awk '{ print $39 }' /proc/self/stat)" "$BASHPID" >/dev/null
    CTR_SIZE=256K play_lives 4 many 20000
    all_agree 'not published'
}

@test "every source agrees on a full family" {
    play_lives 5 key path family counter Paths Hit limit 1 with b add 1 with a add 5 with c add 7
    all_agree 'too many comb'
}

@test "every source agrees on a negative amount" {
    play_lives 6 counter Jobs Done add -5
    all_agree negative
}

@test "every source agrees on two titles with one name" {
    play_lives 7 counter Jobs 'Done?' add 1
    all_agree titles
}

@test "countd and its files agree on an arena that was gone when countd came back" {
    play_lives 8
    stored
    stop "$countd_pid" KILL
    stop "${lives[2]}" KILL
    rm "$CTR_DIR"/ctr.web."${lives[2]}".*
    start_countd --store store
    now_sampled
    times[2]=${times[3]}
    save_all
    ask_of_the_past
    grep -qx 'found gone' outcomes
}

@test "a question makes one connection" {
    needs_tracing
    skip_if_sanitized "strace stops the leak checker"
    play_lives 9
    local line words
    while IFS= read -r line; do
        read -ra words <<<"$line"
        strace -f -e trace=connect -o calls "${words[@]}" >/dev/null 2>&1 || true
        same "$line: $(grep -c 'countd.*sock' calls)" "$line: 1"
    done <<'END'
ctr-get --rate -w 1s pool.size
ctr-get --since mark:deploy* --until now jobs.done
ctr-get --history --format table jobs.done
ctr-get -w 1s no.such
ctr-get --history no.such
ctr-get no.such
ctr-ls --rate --since mark:deploy*
ctr-diff --since mark:deploy*
ctr-save --since mark:deploy* part
END
}

@test "countd adds up timers just as a command does, and keeps apart what the request does" {
    local words
    start_countd -i 50ms
    CTR_KEEP=1 wide timers 30 200 0
    CTR_KEEP=1 CTR_PROGRAM=other wide timers 12 100 0
    prints 7200 ctr-get --total wide.time:count
    while read -ra words; do
        same "$(ctr-get --total "${words[@]}")" "$(ctr-get --direct -a "${words[@]}")"
    done <<'END'
wide.time:count wide.time:sum wide.time:min wide.time:p50 wide.time:p99 wide.time:max
wide.time:count wide.time{n="1"}:count wide.time{n="2*"}:p99 wide.time{n!="3"}:sum
--by n wide.time:p99
--exclude wide.time{n="7"} wide.time:count
-l n=1* wide.time:count
-e wide.time{n="1"}:sum/wide.time:sum
END
}
