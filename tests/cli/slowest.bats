#!/usr/bin/env bats
# A timer's slowest spans: in the arena, through ctr-ls --slowest, and in countd's history.
# shellcheck disable=SC2154,SC2016 # the helpers set $pid, and bats $stderr; eval and jq expand
# shellcheck disable=SC2016 # jq and eval expand these

load helpers
load http

# Each span of slowpoke's that is not a planted one has its own thread's note, whole.
notes_match_threads() {
    local tid note
    while read -r tid note; do
        [[ $note == GET* ]] || contains "$(<said)" "thread $tid $note"$'\n'
        [[ $note == GET* || ${#note} == 90 ]]
    done
}

@test "three slow spans among ten million on four threads are listed with their notes after kill -9" {
    spawn slowpoke plant >said
    eventually grep '^done' said
    stop "$pid" KILL
    prints 10000003 ctr-get -a web.request
    ctr-ls --slowest web.request -o tid,duration,note >listed
    same "$(wc -l <listed)" 5
    same "$(grep GET listed | tr '\t' ' ' | sort)" "$(sed -n 's/^planted //p' said | sort)"
    cut -f1,3 listed | notes_match_threads
    same "$(ctr-ls --slowest -o pid | sort -u)" "$pid"
}

@test "no note is torn or another span's, while threads race for places or after they are killed" {
    for _ in 1 2 3 4 5; do
        spawn slowpoke churn >said
        eventually eval '[ "$(wc -l <said)" = 4 ]'
        echo >>said "and no more"
        for _ in {1..20}; do
            ctr-ls --slowest -p "$pid" -o tid,note 2>/dev/null || true
        done >listed
        stop "$pid" KILL
        ctr-ls --slowest -o tid,note >last
        test -s last
        sort -u listed last | notes_match_threads
        rm "$CTR_DIR"/ctr.*
    done
}

@test "it lists each timer's five slowest, of all a program's processes, the slowest first" {
    start timer web parse observe 10 observe 70 observe 30 observe 60 timer web send observe 45
    first=$pid
    start timer web parse observe 50 observe 20 observe 40 counter web hits add 1
    prints "$first web.parse 70
$first web.parse 60
$pid web.parse 50
$first web.send 45
$pid web.parse 40
$first web.parse 30" eval 'ctr-ls --slowest -o pid,name,duration | tr "\t" " "'
    prints $'20\n40\n50' ctr-ls --slowest -p "$pid" -o duration --sort -duration
    refuses 1 web.hits ctr-ls --slowest web.hits
}

@test "a forked child's span has the child's pid, and its time is when it ended" {
    before=$(date +%s)
    start timer web parse noted 1 parent
    play timer web parse fork noted 1 child wait 3>&- &
    parent=$!
    eventually eval 'ctr-ls --slowest | grep child'
    ctr-ls --slowest -j | holds --argjson pid "$pid" --argjson parent "$parent" \
        --argjson before "$before" '.series[0].slowest | length == 2 and all(
            .pid == .tid and .duration >= 1000000 and
            (.time | sub("\\..*"; "Z") | fromdate) >= $before and
            if .note == "parent" then .pid == $pid else .pid != $parent end)'
}

@test "a note stays text, and is cut at 95 bytes between characters" {
    start timer a controls noted 0 $'"x"\ty\n\e[2J\xff' \
        timer a long noted 0 "$(printf 'a%.0s' {1..94})é"
    ctr-ls --slowest a.controls -j | holds '.series[0].slowest[0].note == "\"x\"\ty\n\u001b[2J\\xff"'
    for format in tsv table; do
        ctr-ls --slowest a.controls --format "$format" --no-headings >shown
        same "$(wc -l <shown)" 1
        same "$(tr -d '\t\n[:print:]' <shown)" ""
    done
    prints "$(printf 'a%.0s' {1..94})" ctr-ls --slowest a.long -o note
}

@test "JSON has the spans only when they are asked for, and gives them back" {
    start timer web parse noted 1 'main.c'
    ctr-ls -j | tee without.json | holds '.series[0] | has("slowest") | not'
    ctr-ls --slowest -j >with.json
    prints "$(ctr-ls --slowest)" ctr-ls --slowest -f with.json
    run -0 --separate-stderr ctr-ls --slowest -f without.json
    contains "$stderr" "the slowest spans of web.parse were not kept"
    jq '.series[0].slowest[0] |= del(.duration)' with.json >bad.json
    refuses 2 slowest ctr-ls --slowest -f bad.json
}

@test "a window that is read directly has only the spans that ended in it" {
    start timer web parse observe 900000000000 tick 20 5
    # Spans that tie with a full list are not kept, so the window takes in a new second's.
    run -0 ctr-ls --slowest --direct -w 1200ms -o duration
    same "$(sort -u <<<"$output")" 5
}

@test "a damaged span is passed over" {
    start timer web parse noted 0 first-note noted 0 other-note crash || true
    LC_ALL=C sed -i s/first-note/first-nose/g "$CTR_DIR"/ctr.*
    prints other-note ctr-ls --slowest -o note
}

@test "it refuses what has no spans" {
    refuses 2 "--slowest excludes" ctr-ls --slowest --histogram
    refuses 2 "--slowest excludes" ctr-ls --slowest --format prometheus
    refuses 2 "only timers" ctr-ls --slowest --kind counter
    refuses 2 "a moment has no spans" ctr-ls --slowest --at '1m ago'
}

notes() {
    ctr-ls --slowest -o note "$@" web.parse 2>/dev/null | sort | xargs
}

@test "countd has the spans of each range, also of processes that are gone, and after its restart" {
    start timer web parse noted 1 'before-history' wait noted 1 old-process
    old=$pid
    start_countd -i 20ms --store store
    sampled 2
    first=@$(date +%s.%N)
    resume "$old"
    play timer web parse noted 1 exited
    sampled 2
    second=@$(date +%s.%N)
    sampled 2
    play timer web parse noted 1 crashed crash || true
    eventually prints "crashed exited old-process" notes -w 1h
    prints "exited old-process" notes --since "$first" --until "$second"
    prints crashed notes --since "$second"
    prints old-process notes -w 1h -p "$old"

    stop "$countd_pid"
    start_countd -i 20ms --store store
    sampled 2
    prints "crashed exited old-process" notes -w 1h
    prints "before-history crashed old-process" notes --daemon
}

@test "an increase by arena has each span once, in its own process's row, and only if asked" {
    start_countd -i 20ms
    play timer web parse noted 1 gone
    start timer web parse noted 1 here
    increase() {
        ask "/v1/increase?select=web.parse&since=1h+ago$1"
    }
    eventually prints "gone here" notes -w 1h
    increase '&slowest=true' | holds --argjson pid "$pid" \
        '[.series[] | [.pid, .slowest[].note]] | sort == [[null, "gone"], [$pid, "here"]]'
    increase '' | holds '.series | length == 2 and all(has("slowest") | not)'
}

@test "ctr-why shows the slowest spans of a timer that it ranks" {
    start_countd -i 20ms
    start label route /a timer web parse noted 50 earlier wait mark deploy \
        noted 20 $'huge.c\e[2J' tick 1 1000
    sampled 110
    resume "$pid"
    sampled 30
    range=(--since mark:deploy -w 500ms 'web.*')
    run -0 --separate-stderr ctr-why "${range[@]}"
    contains "$stderr" 'web.parse{route="/a"} took '
    contains "$stderr" "(pid $pid): huge.c"
    [[ $stderr != *earlier* && $stderr != *$'\e'* ]]
    ctr-why "${range[@]}" --by method -j | holds '.changes[0].slowest[0].note == "huge.c\u001b[2J"'
}
