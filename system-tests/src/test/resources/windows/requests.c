// build:
// Serves requests that are nearly all alike. With an argument, some late ones are strange.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct user { int id; };

int verbose;
static jmp_buf failed;
static char ballast[3 << 20];

__attribute__((noipa)) long serve(struct user *user, int size) {
    if (size < 0) longjmp(failed, 1);
    return (user ? user->id : -1) + size + verbose;
}

__attribute__((noipa)) long few(long n) { return n == 0 ? ballast[12345] : 1 + few(n - 1) * ballast[n]; }

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    struct user *user = calloc(1, sizeof *user);
    long sum = 0;
    for (size_t i = 0; i < sizeof ballast; i++) ballast[i] = 1 | rand();
    for (int i = 1; i <= 3; i++) sum += few(i) != 0;
    for (volatile int i = 0; i < 2000000; i++) {
        int strange = !strcmp(mode, "strange");
        verbose = strange && i == 1700000;
        if (!setjmp(failed)) sum += serve(strange && i == 1500000 ? NULL : user, strange && i == 1900000 ? -1 : i % 4);
    }
    printf("%ld\n", sum);
    return 7;
}
