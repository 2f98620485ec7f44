// build: -O0
// Objects whose memory holds other things before and after them.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct order { int id; short sizes[2]; double price; unsigned paid : 1, sent : 1; char note[4]; };
int balance;
_Thread_local long requests = 100;

void stop(void) {}

static void *worker(void *unused) {
    requests += 1;
    stop();
    return NULL;
}

static void count(int from) {
    int total = from;
    total += 1;
    stop();
}

int main(void) {
    for (int round = 1; round <= 3; round++) {
        struct order *order = malloc(sizeof *order);
        order->id = round;
        order->sizes[1] = -round;
        order->price = round * 1.5;
        order->paid = 0;
        order->sent = 1;
        stop();
        free(order);
    }
    for (int round = 1; round <= 3; round++) count(10 * round);
    balance = 5;
    balance = -1;
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    requests = 7;
    for (volatile int spins = 0; spins < 4000000; spins++) {}
}
