# What a program cannot count is a loss that names it, and what it can count stays apart and whole.
# shellcheck disable=SC2154 # the helpers set $pid

load helpers

# losses [OPTION...]: the cause, name and count of each loss that ctr-ls gives.
losses() {
    ctr-ls --json "$@" 2>/dev/null |
        jq -r '.losses // [] | .[] | "\(.cause) \(.name // "-") \(.count // 0)"'
}

# is_whole VALUE SELECTOR: it reads so, with no warning, and a check on it holds.
is_whole() {
    prints "$1" eval "ctr-get '$2' 2>&1"
    ctr-check "$2 == $1"
}

@test "two titles that fold to one name still count, and carry a loss on that name alone" {
    start counter job '<1s' add 3 counter job '>1s' add 4 counter job runs add 1
    refuses 0 'job.1s: different titles are counted under one name' ctr-get job.1s
    same "$output" 7
    run -2 ctr-check 'job.1s == 7'
    is_whole 1 job.runs
}

@test "so do titles with other labels, in a family, in another category, or with other bytes" {
    start label k a counter job 'C' label k b counter job 'C++' \
        key k family timer job '+x' key k family timer job '=x' \
        gauge 'a!' b gauge 'a?' b counter job $'caf\xe9' counter job $'caf\xe8'
    prints 'job.c job.x a.b job.caf' eval "losses | cut -d ' ' -f 2 | xargs"
}

@test "titles that differ only in case, spaces, _ or - are one series, with no loss" {
    start counter Pool 'Queued Tasks' add 1 counter pool queued_tasks add 2 \
        counter POOL ' queued - tasks' add 4 counter '' pool.queued-tasks add 8
    is_whole 15 pool.queued_tasks
}

@test "a negative amount is a loss on its own name, for a counter, a histogram and a timer" {
    start counter a counter add 5 add -2147483648 add -1 histogram a histogram observe -1 \
        label k v timer a timer observe -1 gauge a gauge add -4
    prints $'negative a.counter 2\nnegative a.histogram 1\nnegative a.timer 1' losses
    refuses 0 'a.counter: a negative amount was counted as 0' ctr-get a.counter
    same "$output" 5
    run -2 ctr-check 'a.counter == 5'
    is_whole -4 a.gauge
}

@test "each refused name is known, so that the program's other series are whole" {
    start counter a fine add 1 counter a one gauge a one counter a two gauge a two \
        label k "$(printf %0400d 0)" counter a long
    prints $'clash a.one 1\nclash a.two 1\nlimit a.long 1' losses
    run -2 ctr-check 'a.two == 0'
    is_whole 1 a.fine
}

@test "past 32 names, a loss bears on all that begin as they do" {
    local steps=(counter a fine add 1) i
    for i in {1..32}; do
        steps+=(counter a "n$i" add -1)
    done
    start "${steps[@]}" wait counter a n33 add -1
    is_whole 1 a.fine
    resume "$pid"
    prints 1 eval 'losses | wc -l'
    is_whole 1 a.fine
    run -2 ctr-check 'a.n33 == 0'
}

@test "a full arena still names what it loses" {
    CTR_SIZE=8K CTR_STRIPES=1 start counter a fine add 1 histogram a wide observe 1 observe 2
    prints 'observations a.wide 2' losses
    is_whole 1 a.fine
}

@test "a loss of counts grows old, and a refusal does not while its process lives" {
    needs faketime
    skip_if_sanitized "faketime cannot be preloaded"
    start_indirectly faketime -f -25h play counter a old add -1 add 1 gauge a old \
        counter a older add -1 add 1 wait
    is_whole 1 a.older
    prints 'clash a.old 1' losses
    # faketime removes its shared memory only if its command ends first.
    kill "$player"
    wait "$pid"
}

@test "a label that is not UTF-8 and the text that shows it are two series, in countd too" {
    start_countd -i 50ms
    start label k $'\xe9' counter a b add 100 label k '\xe9' counter a b add 70 \
        label k '\x5cxe9' counter a b add 4 label k "C:\\x2d\\" counter a b add 1
    prints 4 eval 'ctr-ls -o NAME a.b | sort -u | wc -l'
    eventually prints 175 ctr-get --total a.b
    ctr-ls --sum --json a.b |
        holds '[.series[].labels.k] | sort == ["C:\\x2d\\", "\\x5cx5cxe9", "\\x5cxe9", "\\xe9"]'
}

@test "the sum of 100,000 spans of a week does not wrap, in countd either" {
    local week=604800000000000
    start_countd -i 50ms
    start timer a b repeat 30000 "$week" wait repeat 70000 "$week"
    eventually prints 30000 ctr-get --total a.b
    resume "$pid"
    prints "$week"$'\n'"${week}00000" ctr-get a.b:mean a.b:sum
    eventually prints "$week"$'\n'"${week}00000" ctr-get --total a.b:mean a.b:sum
}
