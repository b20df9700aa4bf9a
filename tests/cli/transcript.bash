# What the tests that run transcripts load, after helpers and http.

# transcript [--release] [--record] FILE
transcript() {
    needs python3
    export -f ask socket
    LC_ALL=C.UTF-8 TZ=UTC python3 -IS "$SOURCE/tests/release/transcript.py" "$@" 3>&-
}
