#!/usr/bin/env bats
# ctr-trace.
# shellcheck disable=SC2154,SC2016 # the helpers set $pid, and bats $stderr

load helpers

# recording PID: whether its arena's trace_until is set.
recording() {
    local arena
    arena=$(ctr-ls --arenas -p "$1" -o PATH | grep -F ".$1.")
    [ "$(od -An -j64 -N8 -td8 "$arena" | xargs)" != 0 ]
}

not_recording() {
    ! recording "$1"
}

# attach PID [OPTION...]: traces it into the files trace and errors, and sets $tracer.
attach() {
    local pid
    spawn ctr-trace -p "$@" >trace 2>errors
    tracer=$pid
    eventually recording "$1"
}

# start_prompted COUNT: sets $pid to a program that makes so many spans at each `prompt`.
start_prompted() {
    mkfifo prompts answers
    spawn sh -c "exec spans prompted $1 <prompts >answers"
    exec {prompts}>prompts {answers}<answers
    read -r -u "$answers"
}

prompt() {
    echo >&"$prompts"
    read -r -u "$answers"
}

lapsed() {
    prompt && not_recording "$pid"
}

has_lines() {
    [ "$(wc -l <trace)" = "$1" ]
}

@test "a command's spans and marks are traced from the first, and nothing is left" {
    ctr-trace -- play program web label k 'v w' timer a b span 20 mark $'caches on\n' >trace
    local time program process thread kind duration name
    read -r time program process thread kind duration name <trace
    same "$program $thread $kind $name" "web $process span a.b{k=\"v\\x20w\"}"
    ((duration >= 20000000 && $(date +%s) - $(date -d "$time" +%s) < 600))
    same "$(tail -n +2 trace | cut -f 5-)" $'mark\t-\tcaches on\\x0a'
    same "$(ls -A "$CTR_DIR")" ""
}

@test "no span is lost or doubled across threads, forks and signal handlers" {
    ctr-trace -o PID,TID,NAME -- spans family 20000 >trace 2>errors
    same "$(cat errors)" ""
    same "$(grep inner trace | sort | uniq -c | awk '{ print $1 }' | xargs)" "20000 20000 20000 20000"
    same "$(cut -f 1 trace | sort -u | wc -l)" 2
}

@test "a child's spans bear its own ids, however it was made" {
    ctr-trace -o PID,TID -- spans cloned 2000 >trace 2>pids
    same "$(uniq -c trace | xargs)" "$(awk '{ print 2000, $1, $1 }' pids | xargs)"
}

@test "spans that end during ctr_detach() damage no arena" {
    ctr-trace -o NAME -- spans restless 1 >trace 2>errors
    same "$(grep -v ': lost ' errors)" ""
    same "$(grep -v inner trace)" spans.outer
}

@test "a long trace has each span's own time and duration in every format" {
    ctr-trace --headings -o DURATION,NAME,TIME -- spans nested 3000 >trace
    same "$(cut -f 2 trace | uniq -c | xargs)" "1 NAME$(printf ' 3000 spans.inner 1 spans.outer%.0s' 1 2 3)"
    ctr-trace -j -- spans nested 3000 | jq -r '[.duration, .name, .time] | @tsv' >>trace
    same "$(grep outer trace | cut -f 3 | sort -u | wc -l)" 6
    same "$(grep -Ecv $'^[0-9]+\tspans.[a-z]+\t[-0-9]{10}T[:0-9]{8}\\.[0-9]{6}Z$' trace)" 1
}

@test "a span's time lies between those of the marks around it" {
    ctr-trace -o TIME -- play timer a b mark 1 sleep 1 span 2 mark 2 sleep 1 span 2 mark 3 >trace
    has_lines 5
    sort -c trace
}

@test "descendants are traced however briefly they run, and so is a detached arena" {
    # shellcheck disable=SC2016 # for the inner shell
    ctr-trace -o ARENA -- sh -c 'for i in $(seq 30); do spans burst 2; done; spans detached 2' >trace
    same "$(sort trace | uniq -c | awk '$1 == 2' | wc -l)" 32
}

@test "the command's status and output pass through, beside the trace" {
    run -7 --separate-stderr ctr-trace -o NAME -- sh -c 'spans burst 1; echo hello; exit 7'
    same "$output, $stderr" "spans.inner, hello"
    run -137 ctr-trace -o NAME -- play mark last crash
    same "$output" last
    refuses 127 "cannot run no-such-command" ctr-trace -- no-such-command
    refuses 0 "made no arena" ctr-trace true
}

@test "the command ends when the trace's reader does" {
    timeout 60 ctr-trace -- spans paced 100000000 | head -1 >trace || [ "${PIPESTATUS[0]}" != 124 ]
    local program
    program=$(cut -f 3 trace)
    eventually sh -c "! grep -qs '^State:.[RSD]' /proc/$program/status"
    same "$(ls -A "$CTR_DIR")" ""
}

@test "one slow span among a million is found" {
    ctr-trace --longer-than 299ms -o DURATION -- spans rare 1000000 >trace
    has_lines 1
    (($(cat trace) >= 299000000))
}

@test "timers are chosen by selector and label, and --count stops" {
    local steps=(label k 1 timer a x span 0 label k 2 timer a x span 0 timer b y span 0)
    prints b.y ctr-trace -o NAME -s 'B.*' play "${steps[@]}"
    prints b.y ctr-trace -o NAME --exclude a.x play "${steps[@]}"
    prints 'a.x{k="2"}' ctr-trace -o NAME -l k=2 play "${steps[@]}"
    prints 'a.x{k="1"}' ctr-trace -o NAME -c 1 play "${steps[@]}"
}

@test "a command that runs on after --count is left alone" {
    run -0 --separate-stderr ctr-trace -o NAME -c 1 play timer a b span 0 sleep 400 span 0
    same "$output, $stderr" "a.b, "
}

@test "a loss is reported even if --count ends the trace before it has caught up" {
    start_prompted 600000
    mkfifo trace
    exec {held}<>trace
    attach "$pid" -c 100000
    prompt
    exec {reading}<trace {held}>&-
    same "$(wc -l <&"$reading")" 100000
    contains "$(cat errors)" ": lost "
}

@test "a selector that matches no timer is pointed out" {
    refuses 0 "no span matched" ctr-trace -s a.typo play timer a b span 0
    start timer a b
    attach "$pid" -s a.typo
    contains "$(cat errors)" "has no such timer so far"
}

@test "a span that was preempted says so" {
    needs taskset
    local cpu
    cpu=$(taskset -cp $$ | grep -o '[0-9]*$')
    spawn taskset -c "$cpu" sh -c 'while :; do :; done'
    CTR_PREEMPT=1 ctr-trace -o EVENT -- taskset -c "$cpu" spans nested 30000 >trace
    same "$(sort -u trace | xargs)" "preempted span"
}

@test "JSON keeps any text of any length" {
    local long
    long=$(printf '%0255d' 7)
    ctr-trace -j -- play label k v timer a b span 1 mark $'"\e\xff' mark "$long" mark '' >trace
    same "$(jq -c '[.event, .name, .labels, .duration > 0, .text]' trace)" \
        '["span","a.b",{"k":"v"},true,null]
["mark",null,null,false,"\"\u001b\\xff"]
["mark",null,null,false,"'"$long"'"]
["mark",null,null,false,""]'
}

@test "in a Chrome trace, spans lie within those that held them" {
    ctr-trace --format chrome -- spans nested 5000 >trace
    holds 'map(select(.ph == "X")) | length == 15003 and all(.ts > 0) and
        (. as $all | map(select(.name == "spans.outer") | . as $outer | $all | map(select(
            .name == "spans.inner" and .ts >= $outer.ts and
            .ts + .dur <= $outer.ts + $outer.dur + 0.1)) | length) == [5000, 5000, 5000])' <trace
    prints spans jq -r '.[] | select(.name == "process_name").args.name' trace
}

@test "in a Chrome trace, a span that overlaps another is a pair, and a mark an instant" {
    ctr-trace --format chrome -- sh -c 'spans crossed 0' >trace
    same "$(jq -r '.[] | select(.ph != "M") | .ph, .name' trace | xargs)" \
        "X spans.outer b spans.failed e spans.failed"
    ctr-trace --format chrome -- play timer a b span 5 sleep 5 mark here >trace
    holds '.[-1].ph == "i" and .[-1].name == "here" and .[-1].ts > .[-2].ts + .[-2].dur' <trace
}

@test "attached, it prints what happens from then on, and ends with the program" {
    start timer a b span 0 mark before wait span 1 mark after
    attach "$pid" -o EVENT,NAME
    resume "$pid"
    eventually has_lines 2
    stop "$pid"
    wait "$tracer"
    same "$(xargs <trace)" "span a.b mark after"
}

@test "a trace ends with its program, though the program's lasting arena goes on" {
    start value a c set 1 timer a b wait span 0
    spawn timeout 30 ctr-trace -p "$pid" -o NAME >trace 2>errors
    eventually recording "${started[0]}"
    resume "${started[0]}"
    stop "${started[0]}"
    wait "$pid"
    same "$(<trace) $(<errors)" 'a.b '
    run -0 ctr-trace -o NAME -- play value a c set 1 timer a b span 0
    same "$output" a.b
}

@test "a program that names itself while it is traced is shown by each name in turn" {
    start program early timer a b wait span 0 wait program late span 0
    attach "$pid" -o PROGRAM
    resume "$pid"
    eventually has_lines 1
    resume "$pid"
    eventually has_lines 2
    same "$(xargs <trace)" "early late"
}

@test "--longer-than has writers leave out a span of exactly that length" {
    run -0 --separate-stderr ctr-trace --longer-than 1us -- sh -c 'play timer a b; echo $CTR_TRACE'
    same "$stderr" 1001
}

@test "a signal ends the trace whole and switches recording off, and the next starts afresh" {
    start_prompted 3
    attach "$pid" --format chrome
    refuses 2 "another ctr-trace" ctr-trace -p "$pid"
    prompt
    kill "$tracer" "$tracer" 2>/dev/null
    wait "$tracer"
    prints 3 jq 'map(select(.ph == "X")) | length' trace
    not_recording "$pid"
    prompt
    attach "$pid"
    prompt
    stop "$tracer"
    has_lines 3
}

@test "recording stops by itself when the tracer is killed, even if no span is long enough" {
    start_prompted 20000
    attach "$pid" --longer-than 1h
    stop "$tracer" KILL
    eventually lapsed
}

@test "the program does not wait for a stuck output, and what overflows is counted" {
    start_prompted 600000
    mkfifo trace
    exec {held}<>trace
    attach "$pid" -o TID
    prompt
    exec {reading}<trace {held}>&-
    stop "$pid"
    local printed
    printed=$(wc -l <&"$reading")
    contains "$(cat errors)" ": lost $((600000 - printed)) spans and marks"
}

@test "a tracer that was stopped reports the gap" {
    start_prompted 1
    attach "$pid"
    kill -STOP "$tracer"
    eventually lapsed
    kill -CONT "$tracer"
    eventually recording "$pid"
    stop "$tracer"
    contains "$(cat errors)" "the trace has a gap"
}

@test "a full arena is reported" {
    run -0 --separate-stderr env CTR_SIZE=200K CTR_STRIPES=1 ctr-trace -- spans burst 10000
    contains "$stderr" ": lost $((10000 - ${#lines[@]})) spans and marks"
}

@test "an arena that is truncated while it is traced is trouble" {
    start timer a b
    attach "$pid"
    truncate -s 0 "$CTR_DIR"/ctr.*
    local ending=0
    wait "$tracer" || ending=$?
    stop "$pid" KILL
    same "$ending" 2
    contains "$(cat errors)" "cut short"
}

@test "a command's arena that is damaged is reported once, and nothing is repeated" {
    # shellcheck disable=SC2016 # for the inner shell
    ctr-trace -o NAME -- sh -c '
        play timer a b span 0 wait &
        until [ -s trace ]; do sleep 0.01; done
        printf "\1\0\0\1" | dd of="$(echo "$CTR_DIR"/ctr.*)" bs=4 seek=11 conv=notrunc status=none
        until [ -s errors ]; do sleep 0.01; done
        sleep 0.2; kill $!; wait' >trace 2>errors
    same "$(cat trace), $(wc -l <errors)" "a.b, 1"
    contains "$(cat errors)" "damaged arena: bad program name"
}

# forge_events ARENA: after a real span and a short mark, seals slots of seeded, extreme values.
forge_events() {
    python3 - "$1" <<'END'
import mmap, random, struct, sys

random.seed(1)
with open(sys.argv[1], "r+b") as file:
    arena = mmap.mmap(file.fileno(), 0)
(ring,) = struct.unpack_from("I", arena, 80)
(chunk,) = struct.unpack_from("I", arena, ring + 128)
(timer,) = struct.unpack_from("I", arena, chunk + 24)
extreme = lambda bits: random.choice([0, -1, 1 << bits - 1, ~(1 << bits - 1), 36, random.getrandbits(bits)])
for position in range(3, 1500):
    is_text = random.random() < 0.3
    fields = [extreme(64) % 2**64 for _ in range(3)] + [random.choice([0, timer, timer + 1])]
    body = struct.pack("3Q3I", *fields, extreme(32) % 2**32, extreme(32) % 2**32)
    seal = position + 1
    for word in struct.unpack("9I", body):
        seal = (seal + word) * 0x9E3779B97F4A7C15 % 2**64
    struct.pack_into("36sI", arena, chunk + 40 * position, body, seal >> 32 ^ is_text * 0xFFFFFFFF)
arena[ring:ring + 8] = struct.pack("Q", 1500)
END
}

@test "events that no writer would make still come out well-formed" {
    needs python3
    export -f forge_events
    for format in table tsv json chrome; do
        # shellcheck disable=SC2016,SC2094 # the inner shell watches the output
        ctr-trace --format $format -- bash -c '
            play timer a b span 0 mark made wait &
            until grep -q made "$0"; do sleep 0.01; done
            forge_events "$CTR_DIR"/ctr.*
            kill $!; wait' $format >$format 2>errors
        contains "$(cat errors)" lost
    done
    (($(wc -l <tsv) > 500))
    prints "$(wc -l <tsv)" grep -cP '^([^\t]*\t){6}[^\t]*$' tsv
    prints "$(wc -l <tsv)" jq -s length json
    holds 'length > 500' <chrome
}

@test "mistakes are named" {
    refuses 2 "nothing to trace" ctr-trace
    refuses 2 "use -s SELECTOR" ctr-trace -p $$ clang.parse
    refuses 2 "soon" ctr-trace --longer-than soon true
    refuses 1 "it has no arena" ctr-trace -p $$
    start counter a b
    stop "$pid" KILL
    refuses 1 "its arena has ended" ctr-trace -p "$pid"
}
