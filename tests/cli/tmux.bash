# A terminal for tests: a tmux server of the test's own.

# shellcheck disable=SC2329 # bats calls it
teardown() {
    [ ! -S "$BATS_TEST_TMPDIR/tmux" ] || terminal kill-server 2>/dev/null || true
    common_teardown
}

terminal() {
    tmux -u -f /dev/null -S "$BATS_TEST_TMPDIR/tmux" "$@" 3>&-
}

# open_terminal COLUMNS LINES SCRIPT: what the script leaves on the screen stays there.
open_terminal() {
    needs tmux
    LC_ALL=C.UTF-8 terminal new-session -d -x "$1" -y "$2" bash -c "$3; read -r"
}

press() {
    terminal send-keys "$@"
}

screen_text() {
    terminal capture-pane -p
}

# Matches an extended regular expression against the whole screen, with | for each line's end.
screen_matches() {
    LC_ALL=C.UTF-8 grep -qE -- "$1" <<<"$(screen_text | tr '\n' '|')"
}

screen_lacks() {
    ! screen_matches "$1"
}

# shows REGEX, hides REGEX: waits for that, and prints the screen if it never comes.
shows() {
    eventually screen_matches "$1" || { screen_text && return 1; }
}

hides() {
    eventually screen_lacks "$1" || { screen_text && return 1; }
}
