// build:
// Where the kernel has its own say in mappings: huge pages, calls that fail half-way, what a child
// inherits, guards, and pages that it may drop. Parts that need a newer kernel are left out.
#include "check.h"
#include <fcntl.h>
#include <sys/personality.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { DROPPABLE = 0x08, GUARD_INSTALL = 102, GUARD_REMOVE = 103, MSEAL = 462 };
#define MB (1L << 20)
#define MOVE (MREMAP_MAYMOVE | MREMAP_FIXED)
#define HUGE (MAP_HUGETLB | MAP_NORESERVE)

// For a test of the trace: /proc/self/maps at the end. What it compares lies from 8 GB up to 64.
char final_maps[1 << 14];

static char *place(void) {
    static char *next = (char *)(8L << 30);
    return next += 64 * MB;
}

static volatile char *at(char *address, long size, int prot, int flags) {
    return mmap(address, size, prot, MAP_FIXED | MAP_ANONYMOUS | flags, -1, 0);
}

static volatile char *sevens(int pages) {
    return memset((char *)at(place(), pages * PAGE, RW, MAP_PRIVATE), 7, pages * PAGE);
}

static int in_child(volatile char *p) {
    if (fork() == 0) _exit(*p);
    return child_result(-1);
}

// No huge page is touched, so the machine need have none.
static void huge_pages(void) {
    char *p = place();
    if (at(p, 4 * MB + 1, RW, MAP_PRIVATE | HUGE) == MAP_FAILED) return;
    expect("unmapping part of a huge page", munmap(p, PAGE), -1);
    mremap(p, 4 * MB + 1, 2 * MB + 1, 0);
    mremap(p, 1, 1, MOVE, place());
    at(place(), 1, RW, MAP_SHARED | HUGE);
    at((char *)(32L << 30), 1, RW, MAP_PRIVATE | HUGE | 30 << MAP_HUGE_SHIFT);
    mmap(place(), 1, PROT_READ, MAP_FIXED | MAP_SHARED | MAP_NORESERVE, memfd_create("huge", MFD_HUGETLB), 0);
    int id = shmget(IPC_PRIVATE, 1, SHM_HUGETLB | SHM_NORESERVE | 0600);
    shmat(id, place(), 0);
    shmdt(shmat(id, place(), 0));
    shmctl(id, IPC_RMID, NULL);
    // Without free huge pages this fails, but only after it has unmapped the place.
    at((char *)at(place(), 4 * MB, RW, MAP_PRIVATE), 1, RW, MAP_PRIVATE | MAP_HUGETLB);
}

static void moves(void) {
    char *from = (char *)sevens(3), *to = (char *)sevens(3);
    to[PAGE] = 9;
    munmap(from + PAGE, PAGE);
    if (mremap(from, 3 * PAGE, 3 * PAGE, MOVE, to) == to)
        expect("opposite a hole in the source", ((volatile char *)to)[PAGE], 9);

    from = (char *)sevens(2), to = place();
    if (syscall(MSEAL, from + PAGE, PAGE, 0) == 0) {
        expect("protecting up to a seal", mprotect(from, 2 * PAGE, PROT_READ), -1);
        expect("moving up to a seal", mremap(from, 2 * PAGE, 2 * PAGE, MOVE, to) == MAP_FAILED, 1);
        expect("the first page, wherever it is", *(volatile char *)(msync(to, PAGE, 0) ? from : to), 7);
    }

    volatile char *shared = at(place(), 2 * PAGE, RW, MAP_SHARED);
    shared[0] = 3;
    if (remap_file_pages((char *)shared + PAGE, PAGE, 0, 0, 0) == 0)
        expect("a page that is mapped twice", shared[PAGE], 3);
}

static void inheritance(void) {
    volatile char *p = sevens(1);
    NEED(madvise((char *)p, PAGE, MADV_WIPEONFORK) == 0 && mremap((char *)p, PAGE, 2 * PAGE, 0) == p);
    p[PAGE] = 7;
    expect("wiped, in a part added later", in_child(p + PAGE), 0);
    if (mremap((char *)p, PAGE, PAGE, MOVE | MREMAP_DONTUNMAP, place()) != MAP_FAILED) {
        p[0] = 7;
        expect("wiped, in what a move left behind", in_child(p), 0);
    }
    NEED(madvise((char *)p, 2 * PAGE, MADV_KEEPONFORK) == 0);
    expect("kept again", in_child(p + PAGE), 7);

    p = sevens(2);
    at((char *)p + PAGE, PAGE, RW, MAP_SHARED);
    expect("wiping up to a shared page", madvise((char *)p, 2 * PAGE, MADV_WIPEONFORK), -1);
    expect("wiped all the same", in_child(p), 0);
}

static void droppable(void) {
    volatile char *p = at(place(), PAGE, RW, DROPPABLE);
    if (p == MAP_FAILED) return;
    *p = 7;
    expect("droppable, in a child", in_child(p), 0);
    NEED(madvise((char *)p, PAGE, MADV_KEEPONFORK) != 0);
    expect("and it cannot be kept", in_child(p), 0);
    madvise((char *)p, PAGE, MADV_PAGEOUT);
    expect("dropped or not", *p % 7, 0);
}

static void discards(void) {
    volatile char *p = sevens(3);
    if (madvise((char *)p + PAGE, PAGE, GUARD_INSTALL) == 0) {
        expect("a guard in a child", in_child(p + PAGE), -SIGSEGV);
        expect("past it", in_child(p + 2 * PAGE), 7);
        NEED(madvise((char *)p, 3 * PAGE, GUARD_REMOVE) == 0 && mlock((char *)p + 2 * PAGE, PAGE) == 0);
        expect("where it was", p[PAGE], 0);
        expect("guarding up to a locked page", madvise((char *)p, 3 * PAGE, GUARD_INSTALL), -1);
        NEED(madvise((char *)p, 2 * PAGE, GUARD_REMOVE) == 0);
        expect("before the locked page", p[0], 0);
        expect("the locked page", p[2 * PAGE], 7);
    }

    p = sevens(2);
    at((char *)p + PAGE, PAGE, RW, MAP_SHARED)[0] = 7;
    expect("freeing up to a shared page", madvise((char *)p, 2 * PAGE, MADV_FREE), -1);
    madvise((char *)p, PAGE, MADV_PAGEOUT);
    expect("freed or not", *p % 7, 0);
    at((char *)p + 2 * PAGE, PAGE, RW, MAP_PRIVATE);
    expect("removing up to a private page", madvise((char *)p + PAGE, 2 * PAGE, MADV_REMOVE), -1);
    expect("removed all the same", p[PAGE], 0);

    p = sevens(3);
    struct iovec ends[] = {{(char *)p, PAGE}, {(char *)p + 2 * PAGE, PAGE}};
    int self = syscall(SYS_pidfd_open, getpid(), 0);
    if (syscall(SYS_process_madvise, self, ends, 2, MADV_DONTNEED, 0) == 2 * PAGE)
        expect("advised by pidfd", p[0] + p[PAGE] + p[2 * PAGE], 7);
}

int main(void) {
    huge_pages();
    moves();
    inheritance();
    droppable();
    discards();

    volatile char *stack = at((char *)(128L << 30), PAGE, RW, MAP_PRIVATE | MAP_GROWSDOWN);
    expect("below a mapping that grows", stack[-2 * PAGE], 0);

    personality(READ_IMPLIES_EXEC);
    at(place(), PAGE, PROT_READ, MAP_PRIVATE);

    int maps = open("/proc/self/maps", O_RDONLY);
    for (long size = 0, got = 1; got > 0; size += got)
        got = read(maps, final_maps + size, sizeof final_maps - 1 - size);
    return failures != 0;
}
