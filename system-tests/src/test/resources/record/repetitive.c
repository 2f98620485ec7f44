// build:
// Does the same in every run: many calls that cannot block, in a program that then runs itself again.
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int own = open("/proc/self/exe", O_RDONLY), sink = open("/dev/null", O_WRONLY);
    unsigned char bytes[37];
    long sum = 0;
    for (long count; (count = read(own, bytes, sizeof bytes)) > 0;) {
        sum += bytes[0] + write(sink, bytes, count) + lseek(own, 0, SEEK_CUR);
    }
    if (argc < 3) execl(argv[0], argv[0], "again", argc == 2 ? "again" : NULL, NULL);
    return sum == 0;
}
