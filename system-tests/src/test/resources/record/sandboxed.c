// build:
// sandboxed N: after N system calls it enters a sandbox that kills, and later calls `opened` three times.
#include "../guests/check.h"
#include "../guests/filter.h"

__attribute__((noipa)) int opened(int round) { return syscall(SYS_getppid) > 0 ? round : -1; }

int main(int argc, char **argv) {
    puts("starting");
    for (int i = atoi(argv[1]); i > 0; i--) getppid();
    int self = getpid();
    NEED(allow_only(LIST(SYS_write, SYS_getppid, SYS_kill, SYS_exit_group), SECCOMP_RET_KILL_PROCESS) == 0);
    if (argc > 2) kill(self, SIGWINCH);
    for (int round = 0; round < 3; round++) printf("round %d\n", opened(round));
    return 0;
}
