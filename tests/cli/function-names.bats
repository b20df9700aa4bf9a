#!/usr/bin/env bats
# A function has one name in every build, and selectors take it as it is in the source.

load helpers
load profile

@test "a selector takes a C++ name as it is in the source, with or without its parameters" {
    printf 'app\t1\theap.bytes{function="%s"}\tcounter\t%s\t-\n' _ZN4tree6insertEjPKc 1 _ZN4tree6insertEd 10 \
        _ZN4tree5eraseEj 100 f 1000 >out.json
    prints 1 counted heap.bytes _ZN4tree6insertEjPKc
    prints 1 counted heap.bytes 'tree::insert(unsigned int, char const*)'
    prints 11 counted heap.bytes tree::insert
    prints 111 ctr-get -f out.json 'heap.bytes{function~"tree::*"}'
    prints 1100 ctr-get -f out.json 'heap.bytes{function!="tree::insert"}'
    run -1 counted heap.bytes float
    ctr-diff --limit 'heap.bytes{function="tree::erase"}==100' out.json out.json
}

@test "a Rust function has its path as its name, whatever its hash and its mangling" {
    needs rustc
    needs valgrind
    use_heap_library
    cat >app.rs <<'END'
mod cold {
    pub struct Item;
    impl std::fmt::Display for Item {
        #[inline(never)]
        fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
            let (kept, mut seen) = (Box::new(7u64), std::ptr::null());
            unsafe { std::ptr::write_volatile(&mut seen, &*kept as *const u64) };
            out.write_str("item")
        }
    }
}
fn main() { println!("{}", cold::Item) }
END
    rustc -O -o one app.rs -C metadata=one
    rustc -O -o two app.rs -C metadata=two -C symbol-mangling-version=v0
    for program in one two; do
        ctr-run --allocations --instructions --save out.json -- "./$program"
        prints 8 counted heap.bytes '<app::cold::Item as core::fmt::Display>::fmt'
        (($(counted work.instructions app::main) > 0))
    done
}
