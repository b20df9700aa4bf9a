# What the tests of countd's sampling and store load, after helpers.
# shellcheck disable=SC2154 # the helpers set $countd_pid

load http

# restart_countd SIGNAL [OPTION...]
restart_countd() {
    stop "$countd_pid" "$1"
    start_countd "${@:2}"
}

# arenas_of PROGRAM: how many files it has.
arenas_of() {
    find "$CTR_DIR" -name "ctr.$1.*" | wc -l
}

# history_of SELECTOR [COMMAND...]: its value at each sample, asked for through the command.
history_of() {
    "${@:2}" ctr-get --history "$1" | awk '$2 != "-" { print $2 }'
}

# Whether some samples have left the first tier. Without jq, which is slow to start.
has_merged() {
    [[ $(ask /v1/status) =~ \"reach\":\ ([0-9]+).*\"reach\":\ ([0-9]+) ]] &&
        ((BASH_REMATCH[2] > BASH_REMATCH[1]))
}

# What countd has logged, but for where its store is.
complaints() {
    sed '/^countd: the store is /d' countd.log
}

# warns PART COMMAND...: it succeeds, with that among its warnings.
warns() {
    run -0 --separate-stderr "${@:2}" && contains "$stderr" "$1"
}

# quietly EXPECTED COMMAND...: it prints that, and no warning.
quietly() {
    run -0 --separate-stderr "${@:2}" && same "$output|$stderr" "$1|"
}
