// build:
// When a private mapping stops showing its file, or starts again, without a store of its own; and
// the less usual ways to change a mapped file. Parts that the file system lacks are left out.
#include "check.h"
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/fs.h>
#include <linux/futex.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

// Where a test of the trace finds two pages, of which only the first was copied.
volatile char *copied_and_not;

static int filled(int file, int pages, char first) {
    for (int i = 0; i < pages; i++) {
        char page[PAGE];
        NEED(pwrite(file, memset(page, first + i, PAGE), PAGE, i * PAGE) == PAGE);
    }
    return file;
}

static int memory_file(int pages) { return filled(memfd_create("file", 0), pages, 'a'); }

static volatile char *view(int file, int pages, int prot, int flags) {
    char *p = mmap(NULL, pages * PAGE, prot, flags, file, 0);
    NEED(p != MAP_FAILED);
    return p;
}

enum { POPULATE, LOCK, LOCK_ALL, ADVISE, PROTECT_LOCKED, FUTEX, CAUSES };

static volatile char *copied_view(int file, int cause) {
    if (cause == LOCK_ALL) NEED(mlockall(MCL_FUTURE) == 0);
    int prot = cause == PROTECT_LOCKED ? PROT_READ : RW;
    char *p = (char *)view(file, 1, prot, MAP_PRIVATE | (cause == POPULATE ? MAP_POPULATE : 0));
    if (cause == LOCK || cause == PROTECT_LOCKED) NEED(mlock(p, PAGE) == 0);
    if (cause == PROTECT_LOCKED) NEED(mprotect(p, PAGE, RW) == 0);
    if (cause == ADVISE && madvise(p, PAGE, MADV_POPULATE_WRITE) != 0) NEED(mlock(p, PAGE) == 0);
    if (cause == FUTEX) syscall(SYS_futex, p, FUTEX_WAKE, 1);
    munlockall();
    return p;
}

static void copies(void) {
    for (int cause = 0; cause < CAUSES; cause++) {
        int file = memory_file(1);
        volatile char *p = copied_view(file, cause);
        filled(file, 1, 'x');
        expect("after a write", p[0], 'a');

        p = copied_view(file = memory_file(1), cause);
        volatile char *alias = view(file, 1, RW, MAP_SHARED);
        alias[0] = 'x';
        expect("after a store through a later mapping", p[0], 'a');
        p = copied_view(file, cause);
        alias[0] = 'y';
        expect("after a store through an earlier one", p[0], 'x');
    }

    int file = memory_file(2);
    volatile char *p = view(file, 2, RW, MAP_PRIVATE);
    NEED(mlock((char *)p, PAGE) == 0 && munlock((char *)p, PAGE) == 0);
    p[1] = 'm';
    copied_and_not = p;
    volatile char *q = view(file, 1, RW, MAP_PRIVATE | MAP_POPULATE);
    if (fork() == 0) _exit(filled(file, 2, 'x') != file || q[0] != 'a');
    expect("the child's own copy", child_result(-1), 0);
    expect("the parent's copy", q[0], 'a');
    expect("a page that was not copied", p[PAGE], 'y');
    q = mremap((char *)q, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, map_private(1, RW));
    expect("a copy that moved", q[0], 'a');
    NEED(madvise((char *)q, PAGE, MADV_DONTNEED) == 0);
    expect("a copy that was discarded", q[0], 'x');
}

static void truncation(void) {
    int file = memory_file(2);
    volatile char *p = view(file, 2, RW, MAP_PRIVATE);
    p[9] = p[PAGE] = 'm';
    char path[40];
    sprintf(path, "/proc/self/fd/%d", file);
    NEED(truncate(path, 5) == 0 && ftruncate(file, 2 * PAGE) == 0);
    expect("a copy that the file still reaches", p[9], 'm');
    expect("a copy past the end", p[PAGE], 0);
    filled(file, 2, 'x');
    expect("it follows the file again", p[PAGE + 1], 'y');
}

static void on_disk(const char *directory) {
    int file = open(directory, O_TMPFILE | O_RDWR, 0600), other = open(directory, O_TMPFILE | O_RDWR, 0600);
    if (file < 0) return;
    volatile char *p = view(filled(file, 3, 'a'), 3, RW, MAP_PRIVATE);
    p[2 * PAGE] = 'm';
    if (fallocate(file, FALLOC_FL_COLLAPSE_RANGE, 0, PAGE) == 0) {
        expect("collapsed", p[0], 'b');
        NEED(ftruncate(file, 3 * PAGE) == 0);
        expect("the copy past the new end", p[2 * PAGE], 0);
    }
    if (fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 3, 2) == 0)
        expect("punched", count_bytes((char *)p, 9, 0), 2);
    if (ioctl(file, FICLONE, filled(other, 2, 'r')) == 0) {
        expect("cloned", p[PAGE], 's');
        struct file_clone_range first = {other, 0, PAGE, 2 * PAGE}, rest = {other, PAGE, 0, 0};
        NEED(ioctl(file, FICLONERANGE, &first) == 0 && ioctl(file, FICLONERANGE, &rest) == 0);
        expect("a cloned range", p[2 * PAGE + 1], 'r');
        expect("a range to the end", p[0], 's');
    }

    NEED(ftruncate(file, 5) == 0);
    view(file, 1, RW, MAP_SHARED)[9] = 'm';
    NEED(pwrite(file, "z", 1, 20) == 1);
    expect("a store past the old end is kept or cleared", p[9] % 'm', 0);
}

static void asynchronous(void) {
    aio_context_t context = 0;
    if (syscall(SYS_io_setup, 2, &context) != 0) return;
    expect_hex("the ring's magic number", ((volatile unsigned *)context)[4], 0xa10a10a1);
    int file = memory_file(1);
    volatile char *p = view(file, 1, PROT_READ, MAP_PRIVATE);
    struct iovec parts[] = {{"x", 1}, {"yz", 2}};
    struct iocb plain = {.aio_lio_opcode = IOCB_CMD_PWRITE, .aio_fildes = file, .aio_buf = (long)"w", .aio_nbytes = 1};
    struct iocb gathered = {.aio_lio_opcode = IOCB_CMD_PWRITEV, .aio_fildes = file, .aio_buf = (long)parts,
                            .aio_nbytes = 2, .aio_offset = 7};
    struct io_event events[2];
    NEED(syscall(SYS_io_submit, context, 2, (struct iocb *[]){&plain, &gathered}) == 2);
    NEED(syscall(SYS_io_getevents, context, 2, 2, events, NULL) == 2);
    expect("written asynchronously", p[0] == 'w' && p[9] == 'z', 1);
}

int main(int argc, char **argv) {
    copies();
    truncation();
    on_disk(argc > 1 ? argv[1] : "/tmp");
    asynchronous();
    return failures != 0;
}
