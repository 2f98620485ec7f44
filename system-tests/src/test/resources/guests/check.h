// What the self-checking guests share.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096L
#define RW (PROT_READ | PROT_WRITE)
#define NEED(ok) do { if (!(ok)) { perror(#ok); exit(2); } } while (0)
#define ASM(text) __asm__(".pushsection .text\n" text "\n.popsection")
#define REGS(context) (((ucontext_t *)(context))->uc_mcontext.gregs)
#define OPAQUE __attribute__((noipa))
#define RX (PROT_READ | PROT_EXEC)

static int failures;

static inline void expect(const char *what, long got, long want) {
    printf("%s: %ld\n", what, got);
    if (got != want) printf("  WRONG, expected %ld\n", want);
    failures += got != want;
    fflush(stdout);
}

static inline char *map_pages(size_t count, int prot, int sharing) {
    void *p = mmap(NULL, count * PAGE, prot, sharing | MAP_ANONYMOUS, -1, 0);
    NEED(p != MAP_FAILED);
    return p;
}

static inline int status_of(pid_t pid, int flags) {
    int status;
    while (waitpid(pid, &status, flags) != pid) NEED(errno == EINTR);
    return status;
}

static inline void on_signal(int sig, void (*fn)(int, siginfo_t *, void *), int flags) {
    struct sigaction sa;
    memset(&sa, 0, sizeof sa);
    sa.sa_sigaction = fn;
    sa.sa_flags = SA_SIGINFO | flags;
    NEED(sigaction(sig, &sa, NULL) == 0);
}

static inline unsigned char *map_private(size_t count, int prot) {
    return (unsigned char *)map_pages(count, prot, MAP_PRIVATE);
}

static inline void expect_text(const char *what, const char *got, const char *want) {
    int wrong = strcmp(got, want) != 0;
    printf("%s: %s\n", what, got);
    if (wrong) printf("  WRONG, expected %s\n", want);
    failures += wrong;
    fflush(stdout);
}

static inline void expect_hex(const char *what, unsigned long got, unsigned long want) {
    printf("%s: %#lx\n", what, got);
    if (got != want) printf("  WRONG, expected %#lx\n", want);
    failures += got != want;
    fflush(stdout);
}

static inline long count_bytes(const void *p, size_t size, int value) {
    long n = 0;
    for (size_t i = 0; i < size; i++) n += ((const unsigned char *)p)[i] == value;
    return n;
}

static inline int is_blocked(int sig) {
    sigset_t set;
    pthread_sigmask(SIG_BLOCK, NULL, &set);
    return sigismember(&set, sig);
}

static inline pthread_t start_thread(void *(*fn)(void *), void *arg) {
    pthread_t t;
    NEED(pthread_create(&t, NULL, fn, arg) == 0);
    return t;
}

static inline long join_thread(pthread_t t) {
    void *result;
    NEED(pthread_join(t, &result) == 0);
    return (long)result;
}

// The exit code, or minus the number of the fatal signal. A pid of -1 means any child.
static inline int child_result(pid_t pid) {
    int status;
    while (waitpid(pid, &status, 0) < 0) NEED(errno == EINTR);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static inline void mask_signal(int how, int sig) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, sig);
    pthread_sigmask(how, &set, NULL);
}

// Emits "mov $value, %eax; ret".
static inline void emit_return(unsigned char *at, int value) {
    at[0] = 0xb8;
    memcpy(at + 1, &value, 4);
    at[5] = 0xc3;
}

static inline int run_code(void *code) {
    __asm__ volatile("" : "+r"(code) : : "memory");
    return ((int (*)(void))code)();
}

static inline void alarm_in(long microseconds) {
    struct itimerval once = {{0, 0}, {0, microseconds}};
    setitimer(ITIMER_REAL, &once, NULL);
}
