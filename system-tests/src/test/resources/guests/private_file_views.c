// build:
// A private mapping shows changes to its file: code stored through a shared mapping, whenever that
// became writable, and a pwrite that appends whatever its offset says.
#include "check.h"
#include <fcntl.h>

static char *view(int file, int prot, int sharing) {
    char *p = mmap(NULL, PAGE, prot, sharing, file, 0);
    NEED(p != MAP_FAILED);
    return p;
}

static void rewrite(int first_prot) {
    int file = memfd_create("code", 0);
    NEED(write(file, "\xb8\1\0\0\0\xc3", 6) == 6); // mov eax, 1; ret
    int (*run)(void) = (int (*)(void))view(file, PROT_READ | PROT_EXEC, MAP_PRIVATE);
    expect("before any store", run(), 1);
    char *code = view(file, first_prot, MAP_SHARED);
    if (first_prot != RW) NEED(mprotect(code, PAGE, RW) == 0);
    for (int value = 2; value <= 3; value++) {
        *(volatile char *)(code + 1) = value;
        expect("after a store", run(), value);
    }
}

int main(void) {
    rewrite(RW);
    rewrite(PROT_READ);

    int file = memfd_create("log", 0);
    NEED(write(file, "ab", 2) == 2 && fcntl(file, F_SETFL, O_APPEND) == 0);
    volatile char *text = view(file, PROT_READ, MAP_PRIVATE);
    NEED(pwrite(file, "c", 1, 0) == 1);
    expect("appended", text[2], 'c');
    return failures;
}
