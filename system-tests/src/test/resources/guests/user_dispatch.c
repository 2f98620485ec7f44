// build:
// Syscall user dispatch, as Wine uses it: only the calls that it covers become SIGSYS.
#include "check.h"
#include <sys/prctl.h>
#include <sys/syscall.h>

enum { SET_DISPATCH = 59, OFF = 0, EXCLUSIVE = 1, ALLOW = 0, BLOCK = 1, ANSWER = 4242 };

extern char exempt_start[], exempt_end[], foreign_end[];
long exempt(long number), foreign(long number);
ASM("exempt_start: exempt: mov %rdi, %rax; syscall; ret; exempt_end: nop\n"
    "foreign: mov %rdi, %rax; syscall; foreign_end: ret");

static volatile char selector;
static volatile int caught, as_described;

static void on_sys(int sig, siginfo_t *info, void *context) {
    selector = ALLOW;
    caught++;
    greg_t *regs = REGS(context);
    as_described = info->si_code == 2 && info->si_syscall == SYS_getppid && info->si_call_addr == foreign_end
        && regs[REG_RAX] == SYS_getppid && regs[REG_RIP] == (long)foreign_end && regs[REG_RCX] == regs[REG_RIP];
    regs[REG_RAX] = ANSWER;
}

static long blocked_call(void) {
    selector = BLOCK;
    long result = foreign(SYS_getppid);
    selector = ALLOW;
    return result;
}

static int fate_of_child(int value, int blocks_sigsys) {
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        if (blocks_sigsys) mask_signal(SIG_BLOCK, SIGSYS);
        prctl(SET_DISPATCH, EXCLUSIVE, 0, 0, &selector);
        selector = value;
        _exit(foreign(SYS_getppid) == ANSWER);
    }
    return child_result(child);
}

int main(void) {
    long parent = getppid();
    on_signal(SIGSYS, on_sys, 0);
    if (prctl(SET_DISPATCH, EXCLUSIVE, exempt_start, exempt_end - exempt_start, &selector)) return puts("skipped"), 0;

    selector = BLOCK;
    long inside = exempt(SYS_getppid);
    for (volatile int i = 0; i < 1000000; i++) {}
    long outside = foreign(SYS_getppid);
    expect("from the exempt range", inside == parent, 1);
    expect("from elsewhere", outside, ANSWER);
    expect("the signal describes it", as_described, 1);
    expect("once allowed", foreign(SYS_getppid) == parent, 1);
    expect("signals", caught, 1);

    expect("a range that wraps", prctl(SET_DISPATCH, EXCLUSIVE, -1L, 2, &selector), -1);
    pid_t child = fork();
    if (child == 0) _exit(blocked_call() != ANSWER);
    expect("a child does not inherit it", child_result(child), 1);
    expect("a child's own", fate_of_child(BLOCK, 0), 1);
    expect("with SIGSYS blocked", fate_of_child(BLOCK, 1), -SIGSYS);
    expect("with a bad selector", fate_of_child(9, 0), -SIGSYS);

    NEED(prctl(SET_DISPATCH, OFF, 0, 0, 0) == 0);
    expect("switched off", blocked_call() == parent, 1);
    return failures;
}
