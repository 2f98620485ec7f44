use std::hint::black_box;
use std::sync::Arc;

static mut LATEST: u64 = 0;
static mut TOTAL: u64 = 0;

#[inline(never)]
fn after_drop() {
    let numbers = vec![1u64; black_box(4)];
    let first = black_box(numbers.as_ptr());
    drop(numbers); // cause
    black_box(unsafe { *first.add(2) }); // use-after-free
}

#[inline(never)]
fn unchecked() {
    let numbers = black_box(vec![1u32; black_box(4)]); // cause
    black_box(unsafe { *numbers.as_ptr().add(black_box(4)) }); // heap-overflow
}

#[inline(never)]
fn forgotten() {
    std::mem::forget(black_box(Box::new([7u8; 40]))); // leak
    black_box(0);
}

#[inline(never)]
fn racing() {
    let other = std::thread::spawn(|| {
        unsafe { TOTAL = black_box(1) }; // cause
    });
    std::thread::sleep(std::time::Duration::from_millis(200));
    unsafe { TOTAL = black_box(2) }; // data-race
    other.join().unwrap();
    black_box(unsafe { TOTAL });
}

#[inline(never)]
fn racing_past_a_count() {
    let shared = Arc::new(1u64);
    let theirs = shared.clone();
    let other = std::thread::spawn(move || {
        unsafe { LATEST = black_box(*theirs) }; // cause
        drop(theirs);
    });
    std::thread::sleep(std::time::Duration::from_millis(200));
    drop(black_box(shared.clone()));
    unsafe { LATEST = black_box(2) }; // data-race
    other.join().unwrap();
    black_box(unsafe { LATEST });
}

// Only the count orders the other thread's read before the free.
#[inline(never)]
fn freed_by_the_last_owner() {
    let shared = Arc::new(vec![1u64; black_box(4)]);
    let theirs = shared.clone();
    let other = std::thread::spawn(move || black_box(theirs[2]));
    std::thread::sleep(std::time::Duration::from_millis(100));
    drop(shared);
    other.join().unwrap();
}

fn main() {
    after_drop();
    unchecked();
    forgotten();
    racing();
    racing_past_a_count();
    freed_by_the_last_owner();
}
