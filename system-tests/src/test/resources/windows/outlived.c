// build:
// Has many threads, which end at a line of input. It then calls `later`. Their ids are far apart, so that
// in a hash table of them the first thread is hardly ever the first.
#include "../guests/check.h"
#include <sys/prctl.h>

enum { THREADS = 90, ID_SPACING = 7 };
static pthread_barrier_t told;

OPAQUE int later(void) { return getppid() > 0; }

static void *wait_to_end(void *unused) {
    pthread_barrier_wait(&told);
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    pthread_barrier_init(&told, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++) {
        threads[i] = start_thread(wait_to_end, NULL);
        for (int j = 1; j < ID_SPACING; j++) join_thread(start_thread((void *(*)(void *))labs, NULL));
    }
    puts("ready");
    fflush(stdout);
    getchar();
    wait_to_end(NULL);
    for (int i = 0; i < THREADS; i++) join_thread(threads[i]);
    return !later();
}
