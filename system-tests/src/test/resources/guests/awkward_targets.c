// build:
// The kernel writes where that is hard to see: into secret memory, up to a protected page, into
// code that a parent shares, into another pid namespace, and into a process that is not dumpable.
#include "check.h"
#include <fcntl.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { MEMFD_SECRET = 447 };
static int ends[2];
static volatile long poked;

static void fill(volatile char *to, const char *text) {
    long size = strlen(text);
    NEED(write(ends[1], text, size) == size && read(ends[0], (char *)to, size) == size);
}

static void secret(void) {
    int file = syscall(MEMFD_SECRET, 0);
    if (file < 0) return;
    volatile char *p = (char *)map_private(3, RW);
    NEED(ftruncate(file, PAGE) == 0);
    NEED(mmap((char *)p + PAGE, PAGE, RW, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED);
    fill(p + PAGE - 1, "key");
    expect("into secret memory", p[PAGE], 'e');
    if (fork() == 0) fill(p + 2 * PAGE - 1, "key"), _exit(p[2 * PAGE]);
    expect("out of it, in a child", child_result(-1), 'e');
    expect("the child's write", p[2 * PAGE - 1], 'k');
}

// The kernel copies as much of a piece as it can, and then does not count it.
static void up_to_protection(void) {
    static char page[PAGE];
    volatile char *p = (char *)map_private(3, RW);
    NEED(mprotect((char *)p + 2 * PAGE, PAGE, PROT_READ) == 0);
    NEED(write(ends[1], page, PAGE) == PAGE && write(ends[1], "abcdef", 6) == 6);
    expect("counted", read(ends[0], (char *)p + PAGE - 3, 2 * PAGE), PAGE);
    expect("stored or not", p[2 * PAGE - 1] % 'c', 0);

    int poller = epoll_create1(0);
    for (int i = 0; i < 2; i++)
        NEED(epoll_ctl(poller, EPOLL_CTL_ADD, ends[i], &(struct epoll_event){EPOLLIN | EPOLLOUT}) == 0);
    expect("events", epoll_wait(poller, (void *)(p + 2 * PAGE - 16), 2, 0), 1);
    expect("the start of the next", p[2 * PAGE - 4], EPOLLOUT);
    NEED(read(ends[0], page, PAGE) == 6);
}

static void shared_code(void) {
    unsigned char *code = map_private(1, RW);
    emit_return(code, 1);
    NEED(mprotect(code, PAGE, RX) == 0 && run_code(code) == 1);
    if (fork() == 0) {
        NEED(pwrite(open("/proc/self/mem", O_RDWR), "\2", 1, (long)code + 1) == 1);
        _exit(run_code(code));
    }
    expect("patched in the child", child_result(-1), 2);
    expect("not in the parent", run_code(code), 1);
}

static void other_namespace(void) {
    if (fork() == 0) {
        if (unshare(CLONE_NEWUSER | CLONE_NEWPID) != 0) _exit(5);
        if (fork() != 0) _exit(child_result(-1));
        long value = 5;
        struct iovec from = {&value, sizeof value}, to = {(void *)&poked, sizeof poked};
        NEED(process_vm_writev(getpid(), &from, 1, &to, 1, 0) == sizeof value);
        _exit(poked);
    }
    expect("poked as process 1", child_result(-1), 5);
}

// An ordinary user's recorder can then open nothing of its in /proc.
static void not_dumpable(void) {
    int file = memfd_create("file", 0), id = shmget(IPC_PRIVATE, PAGE, 0600);
    NEED(write(file, "a", 1) == 1 && prctl(PR_SET_DUMPABLE, 0) == 0);
    volatile char *one = mmap(NULL, PAGE, RW, MAP_SHARED, file, 0);
    volatile char *other = mmap(NULL, PAGE, RW, MAP_PRIVATE, file, 0), *segment = shmat(id, NULL, 0);
    NEED(shmctl(id, IPC_RMID, NULL) == 0);
    one[1] = 'b';
    expect("two mappings of one file", other[0] == 'a' && other[1] == 'b', 1);
    expect("a segment", segment[0], 0);
}

int main(void) {
    NEED(pipe(ends) == 0);
    secret();
    up_to_protection();
    shared_code();
    other_namespace();
    not_dumpable();
    return failures != 0;
}
