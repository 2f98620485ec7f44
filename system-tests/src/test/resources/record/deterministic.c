// build: -O2 -g0 -static -nostartfiles -fno-stack-protector -Wl,-e,begin
// Varied work that takes in nothing from outside, so that any two runs have the same rows.
#include <sys/syscall.h>

#define COUNT 3000
static unsigned long keys[COUNT], copy[COUNT];
static volatile double real = 1;
static volatile long double extended = 1;

static void sort(unsigned long *items, long count) {
    if (count < 2) return;
    long below = 0;
    for (long i = 1; i < count; i++) {
        unsigned long item = items[i];
        if (item < items[0]) items[i] = items[++below], items[below] = item;
    }
    unsigned long pivot = items[0];
    items[0] = items[below], items[below] = pivot;
    sort(items, below);
    sort(items + below + 1, count - below - 1);
}

#define STEP(n) x = (x << (n) % 31 | x >> 7) * (2 * (n) + 1) + (signed char)x / 3; if (x & 4) keys[(n) % COUNT] ^= x;
#define STEPS_4(n) STEP(n) STEP(n + 1) STEP(n + 2) STEP(n + 3)
#define STEPS_32(n) STEPS_4(n) STEPS_4(n + 4) STEPS_4(n + 8) STEPS_4(n + 12) STEPS_4(n + 16) STEPS_4(n + 20) STEPS_4(n + 24) STEPS_4(n + 28)

__attribute__((force_align_arg_pointer)) void begin(void) {
    unsigned long x = 1;
    for (int i = 0; i < COUNT; i++) keys[i] = x = x * 6364136223846793005 + 1;
    // More code than the smallest code cache holds, run twice.
    for (volatile int round = 0; round < 2; round++) { STEPS_32(0) STEPS_32(32) STEPS_32(64) STEPS_32(96) }
    sort(keys, COUNT);
    void *from = keys, *to = copy;
    long count = sizeof keys - 3;
    __asm__ volatile("rep movsb" : "+S"(from), "+D"(to), "+c"(count) : : "memory");
    for (int i = 0; i < 100; i++) real += 1.0 / (copy[i] % 97 + 1), extended *= real / 3;
    __asm__ volatile("syscall" : : "a"(SYS_exit_group), "D"(0));
}
