# An arena's file from start to end, and what the environment does to it.
# shellcheck disable=SC2154 # the helpers set $pid

load helpers

arenas() {
    ctr-ls --arenas -o "$1"
}

count_arenas() {
    find "$CTR_DIR" -name 'ctr.*' | wc -l
}

# crash FIRST LAST [STEP...]: leaves a dead arena for each number, with a.b at that number.
crash() {
    local number
    for number in $(seq "$1" "$2"); do
        (play "${@:3}" counter a b add "$number" crash || true) 2>/dev/null
    done
}

values() {
    ctr-ls -a -o VALUE | sort -n | xargs
}

heartbeat() {
    install -m 644 /dev/null "$CTR_DIR/countd.${1:-$EUID}.alive"
}

@test "there is no file until the first definition, and none after exit" {
    start wait counter a b
    same "$(ls -A "$CTR_DIR")" ""
    resume "$pid"
    [[ $(ls -A "$CTR_DIR") =~ ^ctr\.play\.$pid\.[a-z0-9]{6}$ ]]
    prints 600 stat -c %a "$CTR_DIR"/ctr.*
    stop "$pid"
    same "$(ls -A "$CTR_DIR")" ""
}

@test "CTR_MODE sets the mode, whatever the umask" {
    umask 077
    CTR_KEEP=1 CTR_MODE=0644 play counter a b
    prints 644 stat -c %a "$CTR_DIR"/ctr.*
}

@test "CTR_SIZE takes units, and a value that makes no sense is the default" {
    for pair in 65536=65536 64k=65536 2M=2097152 ' 2 MiB =2097152' 1GB=1073741824 99G=4294901760 \
        1=4096 =268435456 0=268435456 -1=268435456 1.5M=268435456 lots=268435456; do
        CTR_KEEP=1 CTR_SIZE=${pair%=*} play counter a b
        # shellcheck disable=SC2016 # eval expands it
        prints "${pair#*=}" eval 'od -An -tu4 -j96 -N4 "$CTR_DIR"/ctr.* | xargs'
        rm "$CTR_DIR"/ctr.*
    done
}

@test "observations for which the arena has no room are a warning on what is read" {
    CTR_KEEP=1 CTR_SIZE=12K CTR_STRIPES=1 play histogram a b observe 1 observe 2
    refuses 0 '2 observations or marks lost: no room' ctr-get -a a.b
}

@test "CTR_STRIPES is held to its limit" {
    CTR_KEEP=1 CTR_STRIPES=99999999999999999999 play counter a b add 3 histogram a c observe 4
    prints 4096 arenas STRIPES
    prints $'3\n4' ctr-get -a a.b a.c:sum
}

@test "the program is named by CTR_PROGRAM, else by ctr_set_program, before or after a definition" {
    export CTR_KEEP=1
    play program early counter a b
    play counter a b program late
    CTR_PROGRAM=outside play program inside counter a b program inside
    prints $'early\nlate\noutside' arenas PROGRAM
}

@test "a program's name cannot lead out of the directory" {
    CTR_KEEP=1 CTR_PROGRAM='../a b/ü' play counter a b
    [[ $(ls "$CTR_DIR") == ctr..._a_b___.* ]]
    same "$(ctr-ls -aj | jq -r '.arenas[].program')" '../a b/ü'
}

@test "a set-uid program ignores the environment" {
    needs_root "make another user's set-uid program"
    needs unshare
    skip_if_sanitized "set-uid programs cannot run"
    unshare -m true || skip "there are no mount namespaces"
    # shellcheck disable=SC2016
    run -0 unshare -m sh -ec 'mount -t tmpfs none /dev/shm; mkdir -m 777 "$CTR_DIR"
        install -o 65534 -m 4755 "$(command -v play)" /dev/shm/privileged
        CTR_MODE=666 CTR_PROGRAM=other /dev/shm/privileged counter a b crash 2>/dev/null || :
        ls -A "$CTR_DIR"; stat -c "%a %n" /dev/shm/ctr.*'
    [[ ${lines[-1]} == "600 /dev/shm/ctr.privileged."* ]]
    [[ $output != *other* ]]
}

@test "CTR_KEEP leaves an exited arena, and a crash a dead one" {
    CTR_KEEP=1 play program kept counter a b add 1
    crash 2 2
    prints $'kept exited\nplay dead' eval 'arenas PROGRAM,STATE | tr "\t" " "'
    same "$(values)" "1 2"
}

@test "a switch is on for 1, yes, true or on" {
    for value in "" 0 no false off; do CTR_KEEP=$value play counter a b; done
    prints 0 count_arenas
    for value in 1 $'1\r' yes True ON; do CTR_KEEP=$value play counter a b; done
    prints 5 count_arenas
}

@test "a start prunes all but the newest 8 ended arenas of its program" {
    start counter a b add 100
    CTR_KEEP=1 crash 200 200
    crash 300 300 program play.other
    crash 1 12
    play counter a b
    same "$(values)" "5 6 7 8 9 10 11 12 100 200 300"
}

@test "a program that names itself late is pruned by that name" {
    crash 100 100
    crash 1 11 counter a b program late
    same "$(values)" "3 4 5 6 7 8 9 10 11 100"
}

@test "pruning leaves alone what only looks like an arena" {
    mkfifo "$CTR_DIR/ctr.play.1.fifo"
    mkdir "$CTR_DIR/ctr.play.1.folder"
    ln -s /dev/zero "$CTR_DIR/ctr.play.1.link"
    for number in {1..10}; do head -c 5000 /dev/urandom >"$CTR_DIR/ctr.play.$number.junk"; done
    crash 1 10
    prints $((13 + 9)) count_arenas
}

@test "while countd has run within a minute, writers remove nothing, and what they left waits for it" {
    heartbeat
    touch -d '40 seconds ago' "$CTR_DIR"/countd.*
    for _ in {1..11}; do play counter a b; done
    prints 11 count_arenas
    same "$(arenas STATE | uniq)" exited
    touch -d '2 days ago' "$CTR_DIR"/countd.*
    play counter a b
    prints 11 count_arenas
    rm "$CTR_DIR"/countd.*
    play counter a b
    prints 8 count_arenas
}

@test "a job in a user namespace leaves its arena for the countd outside" {
    unshare -U true || skip "there are no user namespaces"
    unshare -U play counter a b
    prints 0 count_arenas
    heartbeat
    touch "$CTR_DIR"/other.{1..300}
    for _ in {1..11}; do unshare -U play counter a b; done
    prints 11 count_arenas
}

@test "so does a job whose clock is faked" {
    needs faketime
    skip_if_sanitized "faketime's library cannot be loaded first"
    heartbeat
    faketime '2001-02-03 04:05' play counter a b
    faketime -f +3d play counter a b
    prints 2 count_arenas
}

@test "a start opens few files, however many arenas its program has" {
    needs_tracing
    skip_if_sanitized "the leak checker cannot be traced"
    CTR_KEEP=1 CTR_SIZE=4K play mark kept
    tee "$CTR_DIR"/ctr.play.{1..600}.copy <"$(echo "$CTR_DIR"/ctr.play.*)" >/dev/null
    # One start in 256 does look at them all.
    for _ in 1 2 3 4; do
        strace -o calls play counter a b
        (($(wc -l <calls) >= 400)) || return 0
    done
    false
}

@test "a program can choose its directory, unless CTR_DIR does" {
    unshare -rm true || skip "there are no user namespaces"
    mkdir chosen
    CTR_KEEP=1 play counter a b directory chosen add 1
    same "$(ls -A chosen)" ""
    # shellcheck disable=SC2016 # the inner shell expands it
    prints "" env -u CTR_DIR unshare -rm sh -ec 'play=$(command -v play); mount -t tmpfs none /dev/shm
        "$play" counter a b value a v directory chosen set 2 counter a b add 3 crash || ls -A /dev/shm'
    prints $'3\n2' ctr-get -f chosen a.b a.v
}

@test "a heartbeat that is a link, or that others can touch, is not believed" {
    name=$CTR_DIR/countd.$EUID.alive
    install -m 644 /dev/null "$CTR_DIR/busy"
    for make in "ln -s $CTR_DIR/busy" "ln $CTR_DIR/busy" "install -m 666 /dev/null"; do
        $make "$name"
        play counter a b
        prints 0 count_arenas
        rm "$name"
    done
}

@test "root's countd collects for everyone, and another user's for nobody else" {
    needs_root "change user"
    needs setpriv
    chmod 1777 "$CTR_DIR"
    install "$(command -v play)" "$CTR_DIR/play"
    as_nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups "$CTR_DIR/play")
    "${as_nobody[@]}" || skip "programs cannot be run from $CTR_DIR"
    heartbeat 0
    heartbeat 65534
    heartbeat 65533
    chown 65533 "$CTR_DIR"/countd.*
    "${as_nobody[@]}" counter a b
    prints 0 count_arenas
    heartbeat 0
    "${as_nobody[@]}" counter a b
    prints 1 count_arenas
}

@test "the latest 64 marks stay, cut between characters" {
    steps=()
    for number in {1..70}; do steps+=(mark "step $number"); done
    start counter a b "${steps[@]}" mark "$(printf 'ü%.0s' {1..200})"
    ctr-ls -j >snapshot
    prints $'64\nstep 8\n127' jq -r '.marks | length, first.text, (last.text | length)' snapshot
}
