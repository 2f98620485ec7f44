// build:
// Memory that is awkward to take in: set up before opened(), and used after it. With an argument,
// it then runs long enough for --keep-last to drop the start. Parts that need a newer kernel are
// left out.
#include "../guests/check.h"
#include <fcntl.h>
#include <sys/syscall.h>

enum { DROPPABLE = 0x08, GUARD_INSTALL = 102, GUARD_REMOVE = 103, MEMFD_SECRET = 447, FREED = 128 };

OPAQUE void opened(long rounds) {
    for (volatile long i = 0, x = 1; i < rounds; i++) x = x * 6364136223846793005 + __builtin_ia32_rdtsc();
}

static volatile char *sevens(long pages, int sharing) {
    return memset(map_pages(pages, RW, sharing), 7, pages * PAGE);
}

static volatile char *view(int file, int flags) {
    char *p = mmap(NULL, 3 * PAGE, RW, flags, file, 0);
    NEED(p != MAP_FAILED);
    return p;
}

static int file_of_sevens(void) {
    int file = memfd_create("file", 0);
    NEED(write(file, (char *)sevens(3, MAP_PRIVATE), 3 * PAGE) == 3 * PAGE);
    return file;
}

static int guard(volatile char *p, int advice) { return madvise((char *)p + PAGE, PAGE, advice) == 0; }

int main(int argc, char **argv) {
    int file = file_of_sevens(), closed = file_of_sevens(), ends[2];
    volatile char *private = sevens(3, MAP_PRIVATE), *shared = sevens(3, MAP_SHARED);
    volatile char *of_file = view(file, MAP_PRIVATE), *populated = view(file, MAP_PRIVATE | MAP_POPULATE);
    volatile char *of_closed = view(closed, MAP_PRIVATE);
    of_closed[0] = 1;
    close(closed);
    int guarded = guard(private, GUARD_INSTALL);
    guard(shared, GUARD_INSTALL), guard(of_file, GUARD_INSTALL);

    volatile char *freed = sevens(FREED, MAP_PRIVATE), *wiped = sevens(1, MAP_PRIVATE);
    NEED(madvise((char *)freed, FREED * PAGE, MADV_FREE) == 0 && madvise((char *)wiped, PAGE, MADV_WIPEONFORK) == 0);
    volatile char *droppable = mmap(NULL, PAGE, RW, DROPPABLE | MAP_ANONYMOUS, -1, 0);
    if (droppable == MAP_FAILED) droppable = wiped;
    *droppable = 7;
    volatile char *stack = mmap((void *)(128L << 30), PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_GROWSDOWN, -1, 0);
    stack[-PAGE] = 7;
    char *huge = mmap(NULL, 1, RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | MAP_NORESERVE, -1, 0);
    int secret_file = syscall(MEMFD_SECRET, 0);
    volatile char *secret = ftruncate(secret_file, 3 * PAGE) == 0 ? view(secret_file, MAP_SHARED) : sevens(1, MAP_SHARED);
    *secret = 7;

    opened(argc > 1 ? atol(argv[1]) : 0);

    expect("past the guards", private[2 * PAGE] + shared[2 * PAGE] + of_file[2 * PAGE], 21);
    if (fork() == 0) _exit(*wiped + *droppable + private[2 * PAGE]);
    expect("in a child", child_result(-1), 7);
    guard(private, GUARD_REMOVE), guard(shared, GUARD_REMOVE), guard(of_file, GUARD_REMOVE);
    expect("under a guard", private[PAGE], guarded ? 0 : 7);
    expect("under guards over objects", shared[PAGE] + of_file[PAGE], 14);
    NEED(pwrite(file, "\1", 1, PAGE) == 1 && madvise((char *)of_closed, PAGE, MADV_DONTNEED) == 0);
    expect("the file changes", of_file[PAGE], 1);
    expect("but not its copy", populated[PAGE], 7);
    expect("under a copy that is discarded", of_closed[0], 7);
    madvise((char *)freed, FREED * PAGE, MADV_PAGEOUT);
    madvise((char *)droppable, PAGE, MADV_PAGEOUT);
    expect("dropped or not", (freed[0] + *droppable) % 7, 0);
    expect("a stack", stack[-PAGE] + stack[-3 * PAGE], 7);
    NEED(pipe(ends) == 0 && write(ends[1], "\2", 1) == 1 && read(ends[0], (char *)secret + 1, 1) == 1);
    expect("secret", secret[0] + secret[1], 9);
    if (huge != MAP_FAILED) NEED(munmap(huge, 2L << 20) == 0);
    return failures != 0;
}
