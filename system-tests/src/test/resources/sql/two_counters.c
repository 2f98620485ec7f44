// build: -O0
// Two processes count in one variable, each in a range of its own. The child's thread ends on the way.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

long counter;

static void *count(void *base) {
    for (long i = 1; i <= 100000; i++) counter = (long)base + i;
    return NULL;
}

int main(void) {
    pthread_t thread;
    if (fork()) {
        count(0);
    } else if (pthread_create(&thread, NULL, count, (void *)1000000000) == 0) {
        pthread_join(thread, NULL);
    }
    wait(NULL);
}
