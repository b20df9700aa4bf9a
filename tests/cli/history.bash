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
