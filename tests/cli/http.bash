# What the tests of countd's socket and routes load, after helpers.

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
