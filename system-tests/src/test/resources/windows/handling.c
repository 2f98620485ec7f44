// build:
// Waits for a line of input in a handler that has interrupted `peek` at its second byte. It then calls it again.
#include "../guests/check.h"
#include <sys/prctl.h>

int peek(int *from);
ASM(".globl peek; .type peek, @function\n"
    "peek: push %rbx; mov (%rdi), %eax; add $7, %eax; pop %rbx; ret\n"
    ".size peek, . - peek");

static int *page;

static void on_fault(int sig, siginfo_t *info, void *context) {
    char line;
    NEED(write(1, "ready\n", 6) == 6 && read(0, &line, 1) == 1 && mprotect(page, PAGE, RW) == 0);
}

int main(void) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    page = (int *)map_private(1, PROT_NONE);
    on_signal(SIGSEGV, on_fault, SA_RESETHAND);
    return peek(page) + peek(page) != 14;
}
