// build:
// Prints where xsave puts components 0 to 7 on this CPU, or 0 for those that it lacks.
#include <cpuid.h>
#include <stdio.h>

int main(void) {
    for (int component = 0; component < 8; component++) {
        unsigned size, offset, flags, unused;
        __cpuid_count(0xd, component, size, offset, flags, unused);
        printf("%u\n", component < 2 ? 0 : offset);
    }
    return 0;
}
