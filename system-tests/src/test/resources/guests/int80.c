// build: -no-pie -fno-pie
// System calls by the 32-bit interface, from a 64-bit program.
#include "check.h"
#include <sched.h>
#include <time.h>

enum { EXIT = 1, FORK = 2, READ = 3, WRITE = 4, EXECVE = 11, GETPID = 20, PIPE = 42, GETTIMEOFDAY = 78, OLD_MMAP = 90,
       MUNMAP = 91, CLONE = 120, WRITEV = 146, NANOSLEEP = 162, MMAP2 = 192, FSTAT64 = 197 };

static long call32(long number, long b, long c, long d, long si, long di, long bp) {
    __asm__ volatile("xchg %1, %%rbp; int $0x80; xchg %1, %%rbp"
                     : "+a"(number), "+&r"(bp) : "b"(b), "c"(c), "d"(d), "S"(si), "D"(di) : "memory");
    return number;
}
#define CALL(number, b, c, d) call32(number, (long)(b), (long)(c), (long)(d), 0, 0, 0)

static int ends[2], words[32];
static char text[16];

static void feed(int sig, siginfo_t *info, void *context) { NEED(write(ends[1], "late", 4) == 4); }

int main(void) {
    pid_t child = fork();
    if (child == 0) _exit(CALL(GETPID, 0, 0, 0) != getpid());
    if (child_result(child) == -SIGSEGV) return puts("skipped"), 0;

    expect("getpid, with junk in the upper half", CALL(1L << 40 | GETPID, 0, 0, 0) == getpid(), 1);
    expect("write", CALL(WRITE, 1, 1L << 40 | (long)"by write\n", 9), 9);
    words[0] = (long)"by ", words[1] = 3, words[2] = (long)"writev\n", words[3] = 7;
    expect("writev", CALL(WRITEV, 1, words, 2), 10);
    expect("unknown call", CALL(999, 0, 0, 0), -ENOSYS);

    expect("pipe", CALL(PIPE, ends, 0, 0), 0);
    on_signal(SIGALRM, feed, SA_RESTART);
    alarm_in(20000);
    expect("read, restarted", CALL(READ, ends[0], text, sizeof text), 4);
    expect_text("  text", text, "late");

    words[0] = 5, words[1] = 0, words[2] = 0;
    alarm_in(20000);
    expect("nanosleep, interrupted", CALL(NANOSLEEP, words, words + 2, 0), -EINTR);
    expect("  seconds left", words[2] > 0 && words[2] < 5, 1);
    expect("gettimeofday", CALL(GETTIMEOFDAY, words, 0, 0) == 0 && labs(time(NULL) - (unsigned)words[0]) < 60, 1);

    int file = memfd_create("pages", 0);
    NEED(pwrite(file, "second page", 12, PAGE) == 12);
    expect("fstat64", CALL(FSTAT64, file, words, 0) == 0 ? words[11] : -1, PAGE + 12);
    char *page = (char *)call32(MMAP2, 0, PAGE, RW, MAP_SHARED, file, 1);
    expect_text("mmap2", page, "second page");
    memcpy(words, (int[]){0, PAGE, RW, MAP_PRIVATE, file, PAGE}, 24);
    expect_text("the old mmap", (char *)CALL(OLD_MMAP, words, 0, 0), "second page");
    expect("munmap", CALL(MUNMAP, page, PAGE, 0), 0);

    if ((child = CALL(FORK, 0, 0, 0)) == 0) CALL(EXIT, 7, 0, 0);
    expect("fork and exit", child_result(child), 7);
    if ((child = call32(CLONE, CLONE_CHILD_SETTID | SIGCHLD, 0, 0, 0, (long)words, 0)) == 0) _exit(words[0] == getpid());
    expect("clone", child_result(child), 1);
    words[0] = (long)"false", words[1] = 0;
    if ((child = fork()) == 0) _exit(CALL(EXECVE, "/bin/false", words, 0));
    expect("execve", child_result(child), 1);
    return failures;
}
