// build:
// Requests differ only in what their pointers lead to. One has a pointer into memory that has gone, and ignores it.
#include "../guests/check.h"

struct request { long unused; int kind; };
struct settings { char strict; } *settings;

OPAQUE int serve(struct request *request) {
    if (!request || getenv("IGNORE")) return 0;
    return request->kind + settings->strict;
}

static void on_fault(int sig, siginfo_t *info, void *context) { _exit(1); }

// Optimised, it would have two call sites.
__attribute__((optimize("O0"))) int main(void) {
    struct request *request = (struct request *)map_private(1, RW);
    long sum = 0;
    settings = calloc(1, sizeof *settings);
    on_signal(SIGSEGV, on_fault, 0);
    for (int i = 0; i < 1000000; i++) {
        if (i < 900000) request->unused = i, request->kind = i == 500000 ? 8 : 0;
        if (i == 900000) munmap(request, PAGE), setenv("IGNORE", "", 1);
        settings->strict = i == 700000;
        sum += serve(i == 300000 ? NULL : request);
    }
    return sum != 9;
}
