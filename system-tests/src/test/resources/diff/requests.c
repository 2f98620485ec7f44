// Serves many requests of three kinds. Given an argument, it then gets one with no name, and crashes.
#include <stdlib.h>
#include <string.h>

static const char *names[] = {"a", "bb", "ccc", NULL};
static volatile long total;

__attribute__((noinline)) static void serve(int kind) {
    for (int i = 0; i < 5 + kind % 3; i++) total += i;
    if (kind < 3) total += strlen(names[kind]);
    else total += *names[kind];
}

int main(int argc, char **argv) {
    for (int n = 0; n < 400000 + 777 * argc; n++) serve(rand() % 3);
    if (argc > 1) serve(3);
    return 0;
}
