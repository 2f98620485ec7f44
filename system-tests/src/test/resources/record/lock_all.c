// build:
// Locks all its memory, which is within an ordinary user's limit, and then tries to with a lower limit.
#include "../guests/check.h"
#include <sys/resource.h>

int main(void) {
    char *page = map_pages(1, RW, MAP_PRIVATE);
    printf("mlockall: %d\n", mlockall(MCL_CURRENT | MCL_FUTURE));
    // The kernel refuses to discard a locked page.
    printf("locked: %d\n", madvise(page, PAGE, MADV_DONTNEED) != 0);
    printf("later: %d\n", madvise(map_pages(1, RW, MAP_PRIVATE), PAGE, MADV_DONTNEED) != 0);
    munlockall();
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){PAGE, PAGE});
    printf("beyond the limit: %d\n", mlockall(MCL_CURRENT));
    return 0;
}
