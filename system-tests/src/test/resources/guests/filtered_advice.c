// build:
// A filter sees the advice that the program gave: this one allows madvise only with MADV_FREE.
#include "check.h"
#include "filter.h"
#include <stddef.h>

int main(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_madvise, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JEQ, MADV_FREE, 1, 0),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof rules / sizeof *rules, rules};
    NEED(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);

    volatile char *page = map_pages(1, RW, MAP_PRIVATE);
    page[0] = 7;
    expect("MADV_FREE", madvise((char *)page, PAGE, MADV_FREE), 0);
    expect("the page is kept or zeroed", page[0] % 7, 0);
    return failures;
}
