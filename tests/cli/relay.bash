# What the tests of ctr-host and ctr-poll load, after helpers.
# shellcheck disable=SC2154 # bats sets $status and $output

absent() {
    run -1 ctr-get "$@"
}

set_at() {
    ctr-ls --direct --json "$1" | grep -o '"set_at": "[^"]*"'
}

was_set_after() {
    local latest
    latest=$(set_at "$1") && [ "$latest" != "$2" ]
}

# is_set_again VALUE: returns once it has been.
is_set_again() {
    eventually was_set_after "$1" "$(set_at "$1")"
}

# is_blind CAUSE COMMAND...: it is trouble, for that cause. Unlike refuses, it can be waited for.
is_blind() {
    run "${@:2}"
    ((status == 2)) && contains "$output" "$1"
}
