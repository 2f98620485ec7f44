// build:
// A child with a spinning thread and a blocked one is stopped, continued and killed. It makes no
// progress while stopped, and an ignored signal does not make epoll_wait fail.
#include "check.h"
#include <sys/epoll.h>

static volatile long *progress;

static void *spin(void *unused) {
    for (;;) ++*progress;
}

static void await_progress(void) {
    for (long seen = *progress; *progress == seen;) usleep(1000);
}

int main(void) {
    progress = (long *)map_pages(1, RW, MAP_SHARED);
    pid_t child = fork();
    if (child == 0) {
        pthread_t thread;
        NEED(pthread_create(&thread, NULL, spin, NULL) == 0);
        for (;;) pause();
    }
    await_progress();
    kill(child, SIGSTOP);
    expect("stopped by", WSTOPSIG(status_of(child, WUNTRACED)), SIGSTOP);
    long before = *progress;
    usleep(20000);
    expect("progress while stopped", *progress - before, 0);
    kill(child, SIGCONT);
    expect("continued", WIFCONTINUED(status_of(child, WCONTINUED)), 1);
    await_progress();
    kill(child, SIGKILL);
    expect("killed by", WTERMSIG(status_of(child, 0)), SIGKILL);

    if (fork() == 0) _exit(usleep(20000));
    struct epoll_event event;
    expect("epoll_wait across a child's end", epoll_wait(epoll_create1(0), &event, 1, 300), 0);
    wait(NULL);
    return failures != 0;
}
