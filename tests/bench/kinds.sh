# shellcheck shell=bash
# What families, process gauges, values and ctr-put cost, beside their peers.
. "$(dirname "$0")/lib.sh"

here=$top/tests/bench
crates=/usr/share/cargo/registry
peers=() libraries=()
declare -A tight called

# Builds the Rust contestant from the distribution's crates, with no network. The build is kept.
build_rust() {
    mkdir -p "$build/bench-rust"
    cat >"$build/bench-rust/Cargo.toml" <<END
package = { name = "contest", version = "0.0.0", edition = "2021" }
lib = { path = "$here/contest-labels.rs", crate-type = ["staticlib"] }
dependencies.prometheus = { version = "0.13", default-features = false }
profile.release = { lto = true, panic = "abort" }
workspace = {}
END
    cargo build --quiet --release --offline --manifest-path "$build/bench-rust/Cargo.toml" \
        --config 'source.crates-io.replace-with="system"' --config "source.system.directory=\"$crates\""
    libraries+=("-Wl,-u,CONTEST_RUST" "$build/bench-rust/target/release/libcontest.a" -lm -ldl)
    peers+=(rust rust-all-10000)
}

build_contest() {
    if ! compgen -G "$crates/prometheus-0.13*" >/dev/null; then
        skipped "Rust's prometheus crate is missing (package librust-prometheus-dev)"
    elif have cargo cargo; then
        build_rust
    fi
    if pkg-config --exists prometheus-cpp-core; then
        c++ "${include[@]}" -c -o labels.o "$here/contest-labels.cc"
        libraries+=(labels.o -lprometheus-cpp-core -lstdc++)
        peers+=(prometheus-cpp)
    else
        skipped "prometheus-cpp is missing (package prometheus-cpp-dev)"
    fi
    compile contest -fno-unroll-loops -DTURNS=2000 "$here/contest-kinds.c" "${libraries[@]}"
}

# compete PREFIX THREADS NAME...: leaves each cost in tight and called, under PREFIX and its name.
compete() {
    local name in_loop in_call
    contest "${@:2}" >costs
    while read -r name in_loop in_call _; do
        tight[$1$name]=$in_loop called[$1$name]=$in_call
    done <costs
}

# against PEER OURS BOUND
against() {
    [ -n "${tight[$1]-}" ] || return 0
    figure "$1" "${tight[$1]}" ns
    target "$2 / $1" "${tight[$2]} / ${tight[$1]}" '<=' "$3"
}

judge_families() {
    figure "CTR_WITH of two labels, and the add" "${tight[with]}" ns
    against rust with 0.5
    against prometheus-cpp with 0.1
    target "16 series in use of 10,000 / of 16" "${tight[with-16-of-10000]} / ${tight[with]}" '<=' 1.25
    figure "all 10,000 in use, scattered" "${tight[with-all-10000]}" ns
    [ -z "${tight[rust]-}" ] || figure "rust, the same" "${tight[rust-all-10000]}" ns
    if (($(nproc) > 1)); then
        compete two- 2 with
        target "on 2 threads / on 1" "${tight[two-with]} / ${tight[with]}" '<=' 1.25
    fi
}

judge_gauges() {
    figure "a process gauge's update" "${tight[process-gauge]}" ns
    target "process gauge / gauge, in a loop" "${tight[process-gauge]} / ${tight[gauge]}" '<=' 1.5
    target "process gauge / gauge, behind a call" "${called[process-gauge]} / ${called[gauge]}" '<=' 1.5
    CTR_STRIPES=2 compete few- 1 value
    CTR_STRIPES=256 compete many- 1 value
    figure "setting a value" "${tight[few-value]}" ns
    target "with 256 stripes / with 2" "${tight[many-value]} / ${tight[few-value]}" '<=' 1.1
}

judge_ctr_put() {
    echo hello >small
    race 1000 cat small ::: ctr-put add 'files.copied{disk="a"}'
    figure "ctr-put add" "${wall[1]}" ms
    target "ctr-put add / cat of a small file" "${wall[1]} / ${wall[0]}" '<=' 1.5
    awk 'BEGIN { for (i = 0; i < 500000; i++) {
        printf "add http.requests{code=\"%d\"} %d\n", 200 + i % 50, i % 7
        printf "observe http.time{route=\"/%d\"} %dms\n", i % 20, i % 900 } }' >lines
    race 3 sh -c 'exec ctr-put - <lines'
    target "ctr-put -, labelled lines a second" "1000 / ${wall[0]}" '>=' 1 M
    ctr-put -P once - <lines
    target "of their observations, lost" "500000 - $(ctr-get -P once http.time)" '==' 0 ''
}

build_contest
compete "" 1 gauge process-gauge with with-16-of-10000 with-all-10000 "${peers[@]}"
judge_families
judge_gauges
judge_ctr_put
