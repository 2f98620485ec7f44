// build:
// A SIGCONT that follows a SIGSTOP closely must not be overtaken by it. A last, late SIGCONT frees
// a process that was left stopped.
#include "check.h"
#include <time.h>

static volatile sig_atomic_t continued, rescued;

static void on_continue(int signal, siginfo_t *info, void *context) {
    continued = 1;
    rescued |= info->si_value.sival_int;
}

static timer_t timer_for(int signal, int value) {
    struct sigevent event = {.sigev_signo = signal, .sigev_value.sival_int = value};
    timer_t timer;
    NEED(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    return timer;
}

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void arm(timer_t timer, long at) {
    struct itimerspec when = {.it_value = {at / 1000000000, at % 1000000000}};
    NEED(timer_settime(timer, TIMER_ABSTIME, &when, NULL) == 0);
}

int main(void) {
    struct sigaction action = {.sa_sigaction = on_continue, .sa_flags = SA_SIGINFO};
    NEED(sigaction(SIGCONT, &action, NULL) == 0);
    timer_t stop = timer_for(SIGSTOP, 0), go = timer_for(SIGCONT, 0), rescue = timer_for(SIGCONT, 1);
    int left_stopped = 0;
    for (int round = 0; round < 8 && !left_stopped; round++) {
        long at = now() + 25000000;
        arm(rescue, at + 5000000000);
        arm(go, at + 1500000);
        arm(stop, at);
        continued = rescued = 0;
        // On a busy machine the stop can be armed after its SIGCONT has come, which proves nothing.
        if (now() >= at) continue;
        while (!continued) __builtin_ia32_pause();
        left_stopped = rescued;
    }
    expect("left stopped", left_stopped, 0);
    return failures;
}
