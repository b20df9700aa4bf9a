# What the tests of countd's sampling and store share.
# shellcheck disable=SC2154 # the helpers set $countd_pid

# ask ROUTE: countd's reply.
ask() {
    curl -sf --unix-socket "$CTR_DIR/countd.$EUID.sock" "http://localhost/v1/$1"
}

# restart_countd SIGNAL [OPTION...]
restart_countd() {
    stop "$countd_pid" "$1"
    start_countd "${@:2}"
}

has_sampled() {
    ask status | jq -e ".samples >= $1"
}

# await_samples COUNT: returns once countd has taken that many more.
await_samples() {
    eventually has_sampled $(($(ask status | jq .samples) + $1))
}

# arenas_of PROGRAM: how many files it has.
arenas_of() {
    find "$CTR_DIR" -name "ctr.$1.*" | wc -l
}

# history_of SELECTOR: its value at each sample.
history_of() {
    ctr-get --history "$1" | awk '$2 != "-" { print $2 }'
}
