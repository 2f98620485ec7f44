// build:
// After a line of input, has bursts of timer signals. The last of each comes at some moment around a system call.
#include "../guests/check.h"
#include <sys/prctl.h>

enum { BURSTS = 60, BURST = 17 };
static volatile int left, delay;
static timer_t timer;

static void arm(long microseconds) {
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000 * microseconds}, NULL);
}

static void on_tick(int sig, siginfo_t *info, void *context) {
    if (--left > 0) arm(left > 1 ? 1 : delay);
}

int main(void) {
    unsigned char *code = map_private(1, RW | PROT_EXEC);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    on_signal(SIGALRM, on_tick, 0);
    NEED(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0 && write(1, "ready\n", 6) == 6 && getchar() == '\n');
    for (int burst = 0; burst < BURSTS; burst++) {
        left = BURST + burst % 2;
        delay = 100 + 20 * burst;
        arm(1);
        while (left > 0) {
            // New code makes the recorder stop expecting a call, and the signal comes in the loop.
            emit_return(code, burst);
            for (int i = run_code(code); i < 20000; i++) __builtin_ia32_pause();
            getppid();
        }
        if (is_blocked(SIGALRM)) return 1;
    }
}
