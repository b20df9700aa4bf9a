#!/usr/bin/env bats
# Every way in which a number can fall short, crossed with every way to ask for a verdict on it.
# Each rule here would hold, were its lack of evidence overlooked.
# shellcheck disable=SC2154,SC2016 # the helpers set $pid and $epoch; awk and jq expand later
# shellcheck disable=SC2030,SC2031 # each test sets the sources for itself
load helpers
load countd
load history
load relay

CHECK_WAYS=(--verbose --json --nagios --state=state --wait=1ms)
DIFF_FORMATS=(table tsv json markdown junit)

# No sign of a pass, in the status or in the output. The cause is there to be read.
is_trouble() {
    local way=$1 cause=$2 expected=2
    [ "$way" != --nagios ] || expected=3
    [[ $status == "$expected" && $output$stderr == *"$cause"* ]] || return
    case $way in
    --verbose | --wait=* | table | tsv) [[ $output != *holds* && $output != *held* && $stderr ]] ;;
    --json) [[ $output == *'"verdict": "trouble"'* && $output != *'"holds": true'* ]] ;;
    --nagios) [[ $output == 'COUNTERS UNKNOWN - '* ]] ;;
    json) [[ ! $output || ($output == *'"verdict": "trouble"'* && $output != *'"held"'*) ]] ;;
    markdown) [[ $output != *✅* ]] ;;
    junit) [[ ! $output || $output == *'<error'* ]] ;;
    esac
}

# put WAY OPTIONS RULE: by ctr-check or ctr-diff, as the way says, from the source of the test.
put() {
    local options
    read -ra options <<<"$2"
    rm -f state
    if [[ $1 == -* ]]; then
        run --separate-stderr ctr-check "$1" "${options[@]}" "${check_source[@]}" "$3"
    else
        run --separate-stderr ctr-diff --format "$1" "${options[@]}" --limit "$3" "${diff_source[@]}"
    fi
}

# cross <TABLE: each row is COMMANDS|OPTIONS|RULE|CAUSE, and one with no cause must hold.
cross() {
    local commands options rule cause way ways failed=
    while IFS='|' read -r commands options rule cause; do
        ways=()
        [ "$commands" = diff ] || ways+=("${CHECK_WAYS[@]}")
        [[ $commands = check || ! -v diff_source ]] || ways+=("${DIFF_FORMATS[@]}")
        for way in "${ways[@]}"; do
            put "$way" "$options" "$rule"
            [[ ! $cause && $status == 0 ]] && continue
            [[ $cause ]] && is_trouble "$way" "$cause" && continue
            echo "$way $options '$rule': status $status: ${output%%$'\n'*} ${stderr%%$'\n'*}"
            failed=yes
            break
        done
    done
    [ ! "$failed" ]
}

start_programs() {
    start program fine counter Fine Errors label code 200 counter HTTP Requests add 5 \
        label room a value Room Heat set 20 gauge Pool Size set 3 timer Idle Time timer Busy Time observe 9 \
        counter Job Errors value Backup Done set "${EPOCHSECONDS}000"
    start program refused label why "$(printf '%0399d' 0)" counter Job Errors add 1
    start program clashing counter Twice Defined gauge Twice Defined set 9
    start program negative counter Bytes Sent add -5
    start program folded counter Took '<1s' counter Took '>1s'
    start program full key path family counter Full Hits limit 2 with a1 with b with a2 add 500
    CTR_SIZE=64K start program crowded counter Some Errors many 20000
}

# What is lacking in those programs, whoever is asked.
cross_programs() {
    cross <<'END'
both||fine.errors == 0|
both||full.hits{path="b"} == 0|
both||some.errors == 0|
both||sum(full.hits) <= 500|
check||http.requests{code~"5*"} == 0|
both||no.such == 0|no.such
both||http.requests{cod="500"} == 0|has no label
both||job.errors == 0|not published
both||twice.defined == 0|another kind of series
both||took.1s == 0|title
both|-P crowded|many.c19999 == 0|many.c19999
both|-P fine -P worker|fine.errors == 0|worker
check||http.requests{code="5*"} == 0|~"5*"
check||http.requests{code!="5*"} >= 0|!~"5*"
check||room.heat{room="b"} < 30|never been set
check||age(backup.done) < 1d|in the future
check||busy.time:preempted == 0|CTR_PREEMPT
check||age(pool.size:set) < 1d|only a value
diff||http.requests{code="5*"} == 0|matches no series
diff||room.heat{room="b"} < 30|matches no series
END
}

# These were lost at the programs' start, so they bear only on a range that takes that in.
cross_lost_counts() {
    cross <<'END'
both||bytes.sent == 0|negative
both||full.hits{path~"a*"} == 0|too many combinations
both|-l path=a*|full.hits == 0|too many combinations
both|--exclude full.hits{path=_other}|full.hits == 0|too many combinations
both|--by path|full.hits <= 500|too many combinations
END
}

cross_without_history() {
    cross <<<'check||pool.size:max < 9|only over a range'
}

@test "from the arenas" {
    start_programs
    ctr-ls -j >before.json 2>/dev/null
    check_source=() diff_source=(before.json)
    cross_programs
    cross_lost_counts
    cross_without_history
}

@test "from the arenas, over a window" {
    start_programs
    check_source=(--direct -w 1ms) diff_source=(--direct -w 1ms)
    cross_programs
    cross_without_history
}

@test "from a snapshot" {
    start_programs
    ctr-ls -j >saved.json 2>/dev/null
    check_source=(-f saved.json) diff_source=(saved.json saved.json)
    cross_programs
    cross_lost_counts
    cross_without_history
}

start_sampled_programs() {
    start_countd -i 100ms
    since=@$EPOCHREALTIME
    start_programs
    eventually ctr-check -w 500ms 'fine.errors == 0'
}

@test "from countd, over a window" {
    start_sampled_programs
    check_source=(--since "$since") diff_source=(--since "$since")
    cross_programs
    cross_lost_counts
}

@test "from countd's totals, and with --for" {
    start_sampled_programs
    check_source=(--total)
    cross_programs
    cross_lost_counts
    check_source=(--for 200ms)
    cross_programs
    cross_lost_counts
}

@test "from a store's file" {
    start_sampled_programs
    stop "$countd_pid"
    check_source=(-f "$CTR_DIR/countd.$EUID.store" --since "$since") diff_source=("${check_source[@]}")
    cross_programs
    cross_lost_counts
}

# Sets $poll. Readers give it a third of a second for a round, so these tests never count on one.
start_impatient_poll() {
    spawn ctr-poll -P app -i 20ms --timeout 300ms source.prom 2>>poll.log
    poll=$pid
    eventually ctr-check --total 'up == 1'
}

# cross_stall CAUSE SOURCE...: each source is the options that ask it, and a store's file is added.
cross_stall() {
    local source
    eventually is_blind "$1" ctr-check --total 'errors == 0'
    # More than the longest window below.
    sampled 6
    ctr-save saved.store 2>/dev/null
    for source in "${@:2}" '-f saved.store -w 20ms' '-w 100ms'; do
        read -ra check_source <<<"$source"
        cross <<<"check||errors == 0|$1"
        run -0 --separate-stderr ctr-get "${check_source[@]}" errors
        contains "$stderr" "$1"
        quietly '' ctr-check "${check_source[@]}" 'job.errors == 0'
    done
    diff_source=(-w 100ms)
    cross <<<"diff||errors == 0|$1"
    warns "$1" ctr-get --history -w 100ms errors
}

@test "from a relay that is blocked, and in the past from just that time" {
    start_countd -i 20ms
    start program web counter Job Errors
    printf 'errors_total 0\nheat 20\n' >source.prom
    start_impatient_poll
    kill -STOP "$poll"
    cross_stall 'is blocked' --direct '--direct -w 1ms' --total
    check_source=()
    cross <<<$'check||up == 1|is blocked\ncheck||heat < 30|is blocked'
    local during=@$EPOCHREALTIME
    sampled
    kill -CONT "$poll"
    eventually quietly '' ctr-check --since "$during" 'errors == 0'
    refuses 2 'is blocked' ctr-check -w 100ms --until "$during" 'errors == 0'
    warns 'is blocked' ctr-get --history --since "$during" errors
}

@test "from a relay that was stopped or killed, until it is back or forgotten" {
    start_countd -i 20ms
    start program web counter Job Errors
    echo 'errors_total 0' >source.prom
    start_impatient_poll
    stop "$poll" KILL
    cross_stall 'has stopped' --total
    refuses 2 'has stopped' ctr-check -f "$(echo "$CTR_DIR"/ctr.app.*)" 'errors == 0'
    CTR_MODE=644 start_impatient_poll
    eventually quietly '' ctr-check -w 100ms 'errors == 0'
    stop "$poll"
    restart_countd TERM -i 20ms
    eventually is_blind 'has stopped' ctr-check -w 100ms 'errors == 0'
    ctr-rm --forget -P app
    run -0 --separate-stderr ctr-ls -a -w 100ms
    same "$stderr" ''
}

@test "from a relay that was not started again after a power cut" {
    start_countd -i 20ms --store store
    echo 'errors_total 0' >source.prom
    start_impatient_poll
    stop "$countd_pid"
    stop "$poll" KILL
    find "$CTR_DIR" -mindepth 1 -delete
    start_countd -i 20ms --store store
    eventually is_blind 'has stopped' ctr-check -w 100ms 'errors == 0'
}

@test "from a relay whose source is down" {
    start_countd -i 20ms
    start program web counter Job Errors
    printf 'errors_total 0\nheat 20\n' >source.prom
    spawn ctr-poll -P app -i 20ms source.prom 2>poll.log
    eventually ctr-check -w 100ms 'errors == 0'
    rm source.prom
    cross_stall 'its source cannot be read' --direct '--direct -w 1ms' --total
    run -1 ctr-check 'up == 1'
    run -2 ctr-check -P app 'heat < 30'
    run -2 ctr-check -P app -w 20ms 'heat < 30'
    echo 'errors_total 0' >source.prom
    eventually quietly '' ctr-check -w 100ms 'errors == 0'
    stop "$pid"
}

@test "from files that are of a failed run, partial, overflowed or of another release" {
    local file cause rule
    ctr-run --save good.json -- play counter Job Errors timer Job Time observe 5
    run ctr-run --save failed.json -- sh -c 'play counter Job Errors; exit 3'
    run ctr-run --save killed.json -- play counter Job Errors crash
    ctr-ls -f good.json >counts.txt
    jq '(.series[] | select(.name == "job.errors")).value = -9223372036854775000' good.json >wrapped.json
    jq 'del(.losses) | .arenas[].unpublished.room = 2' good.json >counted.json
    jq 'del(.losses) | .warnings = [{text: "some went astray", incomplete: true}]' good.json >warned.json
    jq '.losses = [{cause: "of_a_later_release", text: "some went astray"}]' good.json >later.json
    jq '.series += [{program: "play", name: "job.errors", kind: "sketch"}]' good.json >kind.json
    mkdir damaged
    cp good.json damaged/1.json
    head -c 200 good.json >damaged/2.json
    while IFS='|' read -r file rule cause; do
        check_source=(-f "$file") diff_source=(good.json "$file")
        cross <<<"both||$rule|$cause"
    done <<'END'
good.json|job.errors <= 0|
failed.json|job.errors <= 0|exited with status 3
killed.json|job.errors <= 0|killed by signal
counts.txt|job.time:p99 <= 1s|count
wrapped.json|job.errors <= 0|overflowed
counted.json|job.errors <= 0|not published
warned.json|job.errors <= 0|some went astray
later.json|job.errors <= 0|some went astray
kind.json|job.errors <= 0|unknown kind
damaged|job.errors <= 0|2.json
END
    check_source=(-f failed.json) diff_source=(good.json failed.json)
    cross <<<'both|--allow-failure|job.errors <= 0|'
}

@test "from a history that is short, or has a gap" {
    begin_ago 7200
    awk -v epoch="$epoch" 'BEGIN { for (t = 0; t <= 3600; t++) {
        if (t == 3000) print epoch + t, "countd stop"; if (t == 3500) print epoch + t, "countd start"
        print epoch + t, "web add http.errors 0"; print epoch + t, "web level queue.length 1"
        if (t < 3550) print epoch + t, "gone level pool.size 50"; if (t == 3550) print epoch + t, "gone exit" } }' |
        serve_history
    check_source=(--until "@$((epoch + 3600))") diff_source=("${check_source[@]}")
    cross <<'END'
both|-w 66m|http.errors == 0|
both|-w 67m|http.errors == 0|history begins at
both|-w 1d|http.errors == 0|history begins at
both|-w 10m|http.errors == 0|
both|-w 10m|queue.length <= 1|
both|-w 20m|queue.length:max <= 1|
both|-w 10m|queue.length:max <= 1|took no samples
check|-w 1m|pool.size:max <= 50|
check|-w 1m|pool.size <= 10|not running
END
    check_source=() diff_source=()
    cross <<<'both|-w 1d|http.errors == 0|history begins at'
}

@test "a history has the losses that a range has" {
    start_countd -i 100ms
    CTR_SIZE=256K start program crowded many 20000
    eventually ctr-get -w 300ms many.c1
    run --separate-stderr ctr-get --history -w 300ms --sum 'many.c1999*'
    contains "$stderr" 'not published'
}

@test "no value holds, but is a breach in every format once it has been waited for" {
    start timer Idle Time
    run -0 ctr-check --nagios 'idle.time:p99 < 1ms'
    run -2 ctr-check --nagios --wait 1ms 'idle.time:p99 < 1ms'
    contains "$output" "COUNTERS CRITICAL - play: 'idle.time:p99 < 1ms' has no value"
    run -1 ctr-check --json --wait 1ms 'idle.time:p99 < 1ms'
    holds '.holds == false and .verdict == "broken"' <<<"$output"
}

@test "past the names that an arena records, a loss still bears on each that was refused" {
    start program fine counter Job Errors counter Fine Errors
    CTR_SIZE=256K start program crowded many 20000 wait counter Job Errors add 1
    check_source=()
    cross <<<'check||job.errors == 0|'
    resume "$pid"
    cross <<<'check||job.errors == 0|not published'
    cross <<<'check|-P fine|job.errors == 0|'
}

@test "a step that is finer than the samples left shows no rate of 0 between them" {
    last-night "$CTR_DIR/countd.$EUID.store"
    start_countd --size 128K
    ctr-get --history --since -10h -w 5m --step 10s --rate http.requests 2>/dev/null >rates
    prints '5 0' awk '$2 < 50 { low++ } END { print NR, low + 0 }' rates
}
