// build:
// container error|kill COMMAND...: runs a command under a seccomp allow-list shaped like Docker's default.
// What it leaves out, and any number that is no system call, fails with EPERM or kills.
#include "../guests/filter.h"
#include <errno.h>
#include <string.h>

enum { LAST_CALL = 470 };

int main(int argc, char **argv) {
    unsigned refused = strcmp(argv[1], "kill") == 0 ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM;
    int *left_out = LIST(SYS_acct, SYS_add_key, SYS_bpf, SYS_chroot, SYS_delete_module, SYS_finit_module,
        SYS_init_module, SYS_io_uring_enter, SYS_io_uring_register, SYS_io_uring_setup, SYS_ioperm, SYS_iopl, SYS_kcmp,
        SYS_kexec_load, SYS_keyctl, SYS_mount, SYS_move_pages, SYS_open_by_handle_at, SYS_perf_event_open,
        SYS_pidfd_getfd, SYS_pivot_root, SYS_process_madvise, SYS_quotactl, SYS_reboot, SYS_request_key, SYS_setns,
        SYS_settimeofday, SYS_swapoff, SYS_swapon, SYS_syslog, SYS_umount2, SYS_unshare, SYS_userfaultfd);
    if (install_filter(LIST(SYS_clone3), SECCOMP_RET_ERRNO | ENOSYS, LAST_CALL, SECCOMP_RET_ALLOW, SECCOMP_RET_ALLOW)
        || install_filter(left_out, refused, LAST_CALL, SECCOMP_RET_ALLOW, refused)) return 2;
    return execvp(argv[2], argv + 2);
}
