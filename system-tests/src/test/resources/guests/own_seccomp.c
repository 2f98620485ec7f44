// build: -static
// A program that puts itself under seccomp allow-lists. None allows a call that only a recorder would make.
#include "check.h"
#include "filter.h"
#include <time.h>

#define STARTING SYS_execve, SYS_brk, SYS_arch_prctl, SYS_set_tid_address, SYS_set_robust_list, SYS_rseq, \
    SYS_prlimit64, SYS_readlink, SYS_readlinkat, SYS_getrandom, SYS_mprotect, SYS_uname

static char **arguments;
static volatile int trapped;

static long busy(void) {
    char text[64];
    return snprintf(text, sizeof text, "%g %s", 1.5, "code that is new to the cache");
}

static int changes_code_and_execs(unsigned otherwise) {
    NEED(allow_only(LIST(STARTING, SYS_mmap, SYS_exit_group, SYS_io_uring_setup, SYS_getppid), otherwise) == 0);
    syscall(SYS_getppid), busy();
    syscall(SYS_io_uring_setup, 0, 0), busy();
    unsigned char *code = map_private(1, RW);
    emit_return(code, 5);
    NEED(mprotect(code, PAGE, RX) == 0 && run_code(code) == 5);
    execl(arguments[0], arguments[0], "again", NULL);
    return 1;
}

static int killing(void) { return changes_code_and_execs(SECCOMP_RET_KILL_PROCESS); }
static int failing(void) { return changes_code_and_execs(SECCOMP_RET_ERRNO | EPERM); }

static int forbidden(void) {
    prctl(PR_SET_DUMPABLE, 0);
    NEED(allow_only(LIST(SYS_exit_group), SECCOMP_RET_KILL_PROCESS) == 0);
    return syscall(SYS_shmat, -1, 0, 0) == 0;
}

static int strict(void) {
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT)) return 7; // It cannot follow an inherited filter.
    syscall(SYS_write, 1, "", 0), busy();
    return syscall(SYS_exit, 7);
}

static void on_sys(int sig, siginfo_t *info, void *context) {
    trapped += info->si_call_addr == (void *)REGS(context)[REG_RIP];
    REGS(context)[REG_RAX] = -EACCES;
}

// A trapped call leaves its number in rax, which is no result.
static int trapping(void) {
    volatile char *page = map_pages(1, RW, MAP_PRIVATE);
    *page = 7;
    on_signal(SIGSYS, on_sys, 0);
    NEED(allow_only(LIST(SYS_rt_sigreturn, SYS_exit_group), SECCOMP_RET_TRAP) == 0);
    NEED(munmap((void *)page, PAGE) == -1 && errno == EACCES);
    NEED(mmap((void *)page, PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED);
    return trapped == 2 ? *page : 1;
}

// An ignored signal does not wake a sleep, so it needs no restart_syscall.
static int sleeping(void) {
    signal(SIGALRM, SIG_IGN);
    alarm_in(50000);
    NEED(allow_only(LIST(SYS_nanosleep, SYS_exit_group), SECCOMP_RET_KILL_PROCESS) == 0);
    return 7 + syscall(SYS_nanosleep, &(struct timespec){0, 200000000}, NULL);
}

static int in_child(int (*scene)(void)) {
    pid_t child = fork();
    if (child == 0) _exit(scene());
    return child_result(child);
}

int main(int argc, char **argv) {
    if (argc > 1) return busy() > 0 ? 7 : 1;
    arguments = argv;
    expect("under a list that kills", in_child(killing), 7);
    expect("under a list that fails calls", in_child(failing), 7);
    expect("the list still holds", in_child(forbidden), -SIGSYS);
    expect("in strict mode", in_child(strict), 7);
    expect("under a list that traps", in_child(trapping), 7);
    expect("asleep", in_child(sleeping), 7);
    return failures;
}
