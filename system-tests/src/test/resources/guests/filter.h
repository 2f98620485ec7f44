// Installs seccomp filters that go by a call's number alone.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LIST(...) (int[]){__VA_ARGS__, -1}

// The listed calls get one verdict. Others with a number up to `last` get a second, and the rest a third.
static inline int install_filter(const int *calls, unsigned listed, unsigned last, unsigned others, unsigned rest) {
    struct sock_filter rules[256] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)}, *next = rules + 1;
    for (; *calls >= 0; calls++) {
        *next++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, *calls, 0, 1);
        *next++ = (struct sock_filter)BPF_STMT(BPF_RET, listed);
    }
    *next++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JGT, last, 1, 0);
    *next++ = (struct sock_filter)BPF_STMT(BPF_RET, others);
    *next++ = (struct sock_filter)BPF_STMT(BPF_RET, rest);
    struct sock_fprog program = {next - rules, rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program);
}

static inline int allow_only(const int *calls, unsigned otherwise) {
    return install_filter(calls, SECCOMP_RET_ALLOW, 0, otherwise, otherwise);
}
