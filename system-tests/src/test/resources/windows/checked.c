// build: -O0
// Each request makes a system call that writes to two neighbouring locals. The second also reads a block
// that it freed before its first system call.
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static int serve(void) {
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    struct sockaddr_in address;
    socklen_t length = sizeof address;
    getsockname(fd, (struct sockaddr *)&address, &length);
    return close(fd);
}

static int request(int number) {
    int *block = calloc(4, sizeof *block);
    free(block);
    getppid();
    return (number == 2 && block[3] == 77) + serve();
}

int main(void) { return request(1) + request(2); }
