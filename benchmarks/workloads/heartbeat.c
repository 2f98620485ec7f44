// Fills some megabytes, and says so. After SIGTERM it prints its longest pause in milliseconds.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t ending;
unsigned long *memory;

static void end(int sig) { ending = sig; }

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}

int main(int argc, char **argv) {
    size_t words = (size_t)atol(argv[argc - 1]) << 17;
    unsigned long seed = 1;
    memory = malloc(words * sizeof *memory);
    // Two random bytes in each word, so that it compresses about as a heap does.
    for (size_t i = 0; i < words; i++) memory[i] = (seed = seed * 6364136223846793005 + 1) >> 48;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    signal(SIGTERM, end);
    puts("ready");
    fflush(stdout);
    double longest = 0;
    for (double last = now(), next; !ending; last = next) {
        usleep(1000);
        next = now();
        if (next - last > longest) longest = next - last;
    }
    printf("%.0f\n", longest);
}
