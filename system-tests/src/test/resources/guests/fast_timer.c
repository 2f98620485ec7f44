// build:
// Signals that come faster than a recorded handler can return. The program must get on, and see its own mask.
#include "check.h"
#include <time.h>

static volatile long ticks, sum, again;

static void count(int sig, siginfo_t *info, void *context) { ticks++; }

static void raise_again(int sig, siginfo_t *info, void *context) {
    if (++again < 40) raise(sig);
}

static void every(long microseconds) {
    struct itimerval timer = {{0, microseconds}, {0, microseconds}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

static void compute(void) {
    for (int i = 0; i < 300000; i++) sum++;
}

static void work(const char *name, int sig) {
    ticks = 0;
    while (ticks < 50) compute();
    long masked = 0;
    for (int i = 0; i < 5; i++) getppid(), masked += is_blocked(sig);
    pid_t child = fork();
    if (child == 0) _exit(is_blocked(sig));
    masked += child_result(child);
    for (long before = ticks; ticks < before + 5;) pause();
    for (struct timeval rest = {0, 20000}; select(0, NULL, NULL, NULL, &rest);) {}
    expect(name, masked, 0);
}

int main(void) {
    on_signal(SIGALRM, count, SA_RESTART);
    every(100);
    work("an interval timer of 100 us", SIGALRM);
    every(20);
    work("and of 20 us", SIGALRM);
    every(0);
    signal(SIGALRM, SIG_DFL);

    timer_t timer;
    on_signal(SIGRTMIN, count, 0);
    NEED(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN}, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){{0, 50000}, {0, 50000}}, NULL);
    work("a POSIX timer", SIGRTMIN);
    on_signal(SIGALRM, count, SA_RESTART);
    every(50);
    work("two timers at once", SIGRTMIN);
    every(0);
    signal(SIGALRM, SIG_DFL);
    timer_delete(timer);
    signal(SIGRTMIN, SIG_DFL);

    on_signal(SIGUSR1, count, SA_RESTART);
    pid_t parent = getpid(), sender = fork();
    if (sender == 0) while (kill(parent, SIGUSR1) == 0) usleep(20);
    work("another process", SIGUSR1);
    kill(sender, SIGKILL);
    child_result(sender);

    on_signal(SIGUSR2, raise_again, 0);
    raise(SIGUSR2);
    expect("a thread's own signals are not put off", again, 40);
    return failures;
}
