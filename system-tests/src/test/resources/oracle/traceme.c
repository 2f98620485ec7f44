// build: -static
// traceme OUTPUT PROGRAM ARG...: becomes PROGRAM, traced by its parent, at fixed addresses.
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <unistd.h>

int main(int argc, char **argv) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    int output = open(argv[1], O_RDWR | O_CREAT, 0600);
    for (int fd = 0; fd < 3; fd++) dup2(output, fd);
    closefrom(3);
    if (personality(ADDR_NO_RANDOMIZE) < 0 || ptrace(PTRACE_TRACEME, 0, 0, 0) < 0) return 125;
    execv(argv[2], argv + 2);
    return 127;
}
