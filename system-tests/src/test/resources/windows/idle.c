// build: -g
// Its threads wait with timeouts, each in a call of another kind, until a line of input comes.
#include "../guests/check.h"
#include <poll.h>
#include <semaphore.h>
#include <sys/prctl.h>

static void *doze(void *unused) { return (void *)(long)sleep(600); }

static void *await_post(void *unused) {
    sem_t never;
    sem_init(&never, 0, 0);
    return (void *)(long)sem_timedwait(&never, &(struct timespec){time(NULL) + 600});
}

int main(void) {
    struct pollfd input = {0, POLLIN};
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    start_thread(doze, NULL);
    start_thread(await_post, NULL);
    NEED(write(1, "ready\n", 6) == 6);
    poll(&input, 1, 600000);
    return !(input.revents & POLLIN);
}
