//! The prometheus crate's look-up of a counter by two labels, and its increment. The loops are in
//! Rust, so that it pays for no call from C. The values are those of contest-labels.h.
use prometheus::{IntCounterVec, Opts};
use std::cell::Cell;
use std::os::raw::c_char;

const METHODS: [&str; 4] = ["GET", "POST", "PUT", "DELETE"];
const CODES: usize = 2500;

type Loop = extern "C" fn(i64);

/// As in contest.h.
#[repr(C)]
struct Contestant {
    name: *const c_char,
    total: extern "C" fn() -> i64,
    loops: [[Loop; 2]; 4],
}

extern "C" {
    fn contest_enter(contestant: *const Contestant);
}

struct Family {
    counters: IntCounterVec,
    codes: Vec<String>,
    turn: Cell<usize>,
}

fn family() -> Family {
    Family {
        counters: IntCounterVec::new(Opts::new("requests", "Requests"), &["method", "code"]).unwrap(),
        codes: (0..CODES).map(|i| (200 + i).to_string()).collect(),
        turn: Cell::new(0),
    }
}

// Only one thread runs these.
thread_local!(static SMALL: Family = family());
thread_local!(static LARGE: Family = family());

fn count(family: &Family, turns: i64, code: impl Fn(usize) -> usize) {
    let first = family.turn.replace(family.turn.get() + turns as usize);

    for turn in first..first + turns as usize {
        let values = [METHODS[turn & 3], &family.codes[code(turn >> 2)]];

        family.counters.with_label_values(&values).inc();
    }
}

extern "C" fn count_few(turns: i64) {
    SMALL.with(|family| count(family, turns, |turn| turn & 3));
}

extern "C" fn count_all(turns: i64) {
    LARGE.with(|family| count(family, turns, |turn| turn * 1543 % CODES));
}

extern "C" fn no_total() -> i64 {
    -1
}

fn enter(name: &'static [u8], run: Loop) {
    let contestant = Contestant { name: name.as_ptr().cast(), total: no_total, loops: [[run; 2]; 4] };

    unsafe { contest_enter(Box::leak(Box::new(contestant))) }
}

extern "C" fn enter_both() {
    enter(b"rust\0", count_few);
    enter(b"rust-all-10000\0", count_all);
}

#[no_mangle]
#[link_section = ".init_array"]
pub static CONTEST_RUST: extern "C" fn() = enter_both;
