// build:
// Runs until its input ends, with threads that compute, block, sleep, handle signals, make children and
// run generated code. Each checks its own results. For each line of input it says whether all are well.
#include "../guests/check.h"
#include <poll.h>
#include <stdatomic.h>
#include <sys/prctl.h>

enum { WORKERS = 5 };
static atomic_long rounds[WORKERS], wrong, ticks;
static atomic_int ending;
static int never_written[2];

struct request { long number; };

OPAQUE long mix(long seed, int count) {
    for (int i = 0; i < count; i++) seed = seed * 6364136223846793005 + 1442695040888963407;
    return seed;
}

OPAQUE long handle(struct request *request) {
    char text[64];
    snprintf(text, sizeof text, "%ld %.3f", request->number, request->number / 8.0);
    return atol(text) + (long)(8 * atof(strchr(text, ' ')));
}

static void on_tick(int sig, siginfo_t *info, void *context) { ticks++; }

static void *work(void *which) {
    long expected = mix(7, 5000), kind = (long)which;
    unsigned char *code = map_private(1, RW | PROT_EXEC);
    int channel[2];
    NEED(pipe(channel) == 0);
    for (long n = 1; !ending; n++, rounds[kind]++) {
        struct request request = {n};
        long got = 0;
        if (kind == 0) {
            wrong += mix(7, 5000) != expected || handle(&request) != 2 * n || is_blocked(SIGALRM);
        } else if (kind == 1) {
            wrong += write(channel[1], &n, sizeof n) != sizeof n || read(channel[0], &got, sizeof got) != sizeof got;
            wrong += got != n || is_blocked(SIGTERM);
        } else if (kind == 2) {
            emit_return(code, n);
            wrong += run_code(code) != (int)n;
        } else if (kind == 3 && n % 16 == 0) {
            pid_t child = fork();
            if (child == 0) _exit(execl("/bin/sh", "sh", "-c", "exit 3", NULL));
            wrong += child_result(child) != 3;
        } else if (kind == 4) {
            wrong += join_thread(start_thread((void *(*)(void *))labs, (void *)-n)) != n;
        }
        if (kind > 0 || n % 8 == 0) poll(NULL, 0, kind > 2 ? 20 : 1);
    }
    return NULL;
}

static void *wait_forever(void *unused) {
    char byte;
    mask_signal(SIG_BLOCK, SIGALRM);
    wrong += 1 + (read(never_written[0], &byte, 1) < 0);
    return NULL;
}

// Every thread, and the timer, must go on for a while.
static const char *health(void) {
    static char stuck[] = "stuck0";
    for (int i = 0; i <= WORKERS; i++) {
        atomic_long *count = i < WORKERS ? &rounds[i] : &ticks;
        long goal = *count + 2;
        for (int waited = 0; *count < goal; waited++) {
            if (waited == 20000) return stuck[5] += i, stuck;
            poll(NULL, 0, 1);
        }
    }
    return wrong ? "wrong" : "well";
}

int main(void) {
    pthread_t workers[WORKERS];
    struct itimerval often = {{0, 5000}, {0, 5000}};
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    NEED(pipe(never_written) == 0);
    on_signal(SIGALRM, on_tick, SA_RESTART);
    start_thread(wait_forever, NULL);
    for (long i = 0; i < WORKERS; i++) workers[i] = start_thread(work, (void *)i);
    NEED(setitimer(ITIMER_REAL, &often, NULL) == 0);
    for (char line[16]; fgets(line, sizeof line, stdin); fflush(stdout)) puts(health());
    ending = 1;
    for (int i = 0; i < WORKERS; i++) join_thread(workers[i]);
    return wrong != 0;
}
