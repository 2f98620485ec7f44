// build:
// Prints a line, and then waits or polls for ever.
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

int main(int argc, char **argv) {
    pthread_mutex_lock(&lock);
    puts("ready");
    fflush(stdout);
    if (strcmp(argv[1], "deadlock") == 0) pthread_mutex_lock(&lock);
    for (;;) usleep(50000);
}
