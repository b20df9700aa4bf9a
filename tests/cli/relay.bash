# What the tests of ctr-host and ctr-poll load, after helpers.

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
