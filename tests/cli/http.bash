# What the tests of countd's socket and routes load, after helpers.

socket() {
    echo "$CTR_DIR/countd.$EUID.sock"
}

# ask TARGET [CURL-OPTION...]: prints the body, and fails unless the status is 200.
ask() {
    curl -sSf --unix-socket "$(socket)" "http://localhost$1" "${@:2}"
}

# pick TARGET FILTER: prints what jq's filter makes of the answer.
pick() {
    local answer
    answer=$(ask "$1") && jq -rc "$2" <<<"$answer"
}

tcp_address() {
    pick /v1/status .listen
}

# Without jq, whose start takes longer than most tests' interval.
sample_count() {
    [[ $(ask /v1/status) =~ \"samples\":\ ([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

has_samples() {
    (($(sample_count) >= $1))
}

# Returns once countd has taken a sample that began after the call; or that many.
sampled() {
    local count
    count=$(sample_count)
    eventually has_samples $((count + ${1:-1}))
}
