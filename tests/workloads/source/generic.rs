// Spends its time in a generic whose name has semicolons and is over 4 KB long, and then in C++,
// on a thread whose name looks like a folded line.
use std::hint::black_box;

type Four<T> = (T, T, T, T);

extern "C" {
    fn enter_cpp();
}

#[inline(never)]
fn hot<T>() {
    for i in 0..300_000_000u64 {
        black_box(i);
    }
}

fn work() {
    hot::<Four<Four<Four<Four<Option<[u32; 7]>>>>>>();
    unsafe { enter_cpp() }
}

fn main() {
    let thread = std::thread::Builder::new().name("a; b 12".into());
    thread.spawn(work).unwrap().join().unwrap();
}
