# For tests that need a long history, which tests/programs/play-history makes. Load it after helpers.

# serve_history <SCRIPT: starts a countd that remembers what the script describes.
serve_history() {
    play-history "$CTR_DIR/countd.$EUID.store"
    start_countd
}

# $epoch is a whole hour, so many seconds ago or a little more: where a script starts.
begin_ago() {
    # shellcheck disable=SC2034
    epoch=$(((EPOCHSECONDS - $1) / 3600 * 3600))
}

# at SECOND ARGUMENT...: ctr-check of the range that ends so long after $epoch.
at() {
    ctr-check --until "@$((epoch + $1))" "${@:2}"
}

# script LAST AWK: a line or more for each second up to the last, in which t counts from 0.
script() {
    awk -v epoch="$epoch" -v last="$1" 'function say(what) { print epoch + t, what }
        BEGIN { srand(1); for (t = 0; t <= last; t++) { '"$2"' } }'
}
