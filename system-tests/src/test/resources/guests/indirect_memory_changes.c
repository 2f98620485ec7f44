// build:
// Memory changes by calls that name no buffer: advice that fails half-way or applies at a fork,
// System V segments, and writes through /proc/self/mem and from another process.
#include "check.h"
#include <fcntl.h>
#include <sys/shm.h>
#include <sys/uio.h>

static volatile long poked;

int main(void) {
    volatile char *pages = map_pages(2, RW, MAP_PRIVATE);
    pages[0] = pages[PAGE] = 1;
    NEED(mlock((char *)pages + PAGE, PAGE) == 0);
    expect("discarding a locked page", madvise((char *)pages, 2 * PAGE, MADV_DONTNEED), -1);
    expect("page before it", pages[0], 0);
    expect("locked page", pages[PAGE], 1);

    volatile char *wiped = map_pages(1, RW, MAP_PRIVATE), *removed = map_pages(1, RW, MAP_SHARED);
    wiped[0] = removed[0] = 7;
    NEED(madvise((char *)wiped, PAGE, MADV_WIPEONFORK) == 0);
    NEED(madvise((char *)removed, PAGE, MADV_REMOVE) == 0);
    expect("removed", removed[0], 0);

    int id = shmget(IPC_PRIVATE, PAGE, 0600), go[2];
    volatile char *segment = shmat(id, NULL, 0);
    NEED(segment != (void *)-1 && shmctl(id, IPC_RMID, NULL) == 0 && pipe(go) == 0);
    pid_t child = fork();
    if (child == 0) {
        char byte, *again = shmat(id, NULL, 0);
        again[1] = 5;
        _exit(read(go[0], &byte, 1) + wiped[0] + poked);
    }
    long value = 40;
    struct iovec from = {&value, sizeof value}, to = {(void *)&poked, sizeof poked};
    NEED(process_vm_writev(child, &from, 1, &to, 1, 0) == sizeof value && write(go[1], "", 1) == 1);
    expect("child saw the poke and no wiped byte", WEXITSTATUS(status_of(child, 0)), 41);
    expect("through the segment", segment[1], 5);

    // Code that has run is patched where it cannot be written.
    char *code = map_pages(1, RW, MAP_PRIVATE);
    memcpy(code, "\xb8\1\0\0\0\xc3", 6);
    NEED(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0);
    expect("before the patch", ((int (*)(void))code)(), 1);
    NEED(pwrite(open("/proc/self/mem", O_RDWR), "\2", 1, (long)code + 1) == 1);
    expect("after the patch", ((int (*)(void))code)(), 2);
    return failures != 0;
}
