// build:
// deny_calls NUMBER... -- COMMAND: runs a command where those system calls fail with EPERM.
// A call whose number is written with a minus kills its caller instead.
// The word "seize" kills for a ptrace that names a process.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)) return 2;
    for (argv++; strcmp(*argv, "--"); argv++) {
        struct sock_filter filter[] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
            BPF_JUMP(BPF_JMP | BPF_JEQ, abs(atoi(*argv)), 0, 1),
            BPF_STMT(BPF_RET, **argv == '-' ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM),
            BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
        };
        struct sock_filter seizing[] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
            BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_ptrace, 0, 3),
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
            BPF_JUMP(BPF_JMP | BPF_JEQ, 0, 1, 0),
            BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
            BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
        };
        struct sock_fprog program = {4, filter};
        if (strcmp(*argv, "seize") == 0) program = (struct sock_fprog){6, seizing};
        if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)) return 2;
    }
    return execv(argv[1], argv + 1);
}
