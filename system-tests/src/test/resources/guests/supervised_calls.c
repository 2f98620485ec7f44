// build:
// Calls that change mappings or the program wait for a supervisor's approval, so it has to run meanwhile.
#include "check.h"
#include "filter.h"
#include <sys/ioctl.h>

#define IF_CALL(number, verdict) BPF_JUMP(BPF_JMP | BPF_JEQ, number, 0, 1), BPF_STMT(BPF_RET, verdict)

static int approve_one(int listener) {
    struct seccomp_notif request = {0};
    NEED(ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) == 0);
    struct seccomp_notif_resp response = {.id = request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    NEED(ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response) == 0);
    return request.data.nr;
}

int main(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        IF_CALL(SYS_mremap, SECCOMP_RET_USER_NOTIF),
        IF_CALL(SYS_execve, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof rules / sizeof *rules, rules};
    NEED(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    int listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
    NEED(listener >= 0);

    pid_t child = fork();
    if (child == 0) {
        char *page = map_pages(1, RW, MAP_PRIVATE);
        page[0] = 7;
        page = mremap(page, PAGE, 100 * PAGE, MREMAP_MAYMOVE);
        if (page[0] == 7) execl("/bin/true", "true", NULL);
        _exit(1);
    }
    expect("the first call approved", approve_one(listener), SYS_mremap);
    expect("the second", approve_one(listener), SYS_execve);
    expect("the child's status", child_result(child), 0);
    return failures;
}
