use std::hint::black_box;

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

fn main() {
    after_drop();
    unchecked();
    forgotten();
    racing();
}
