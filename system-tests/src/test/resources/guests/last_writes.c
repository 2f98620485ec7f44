// build:
// What the kernel writes as a thread leaves its address space, by exec as by exit: it marks robust
// mutexes, and clears the word of set_tid_address. The words are shared, so that the parent sees.
#include "check.h"
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>

struct lock { struct robust_list link; volatile unsigned word; };
static struct shared {
    struct lock locks[4];
    struct robust_list_head heads[2];
    volatile int tids[2], ready;
} *shared;
static char stack[1 << 16];
static char *self;

// Makes the calling thread own two locks, the second under another id.
static void hold(int n, int second_owner) {
    struct lock *locks = shared->locks + 2 * n;
    struct robust_list_head *head = shared->heads + n;
    locks[0] = (struct lock){{&locks[1].link}, gettid()};
    locks[1] = (struct lock){{&head->list}, second_owner};
    *head = (struct robust_list_head){{&locks[0].link}, sizeof(struct robust_list), NULL};
    syscall(SYS_set_robust_list, head, sizeof *head);
    shared->tids[n] = 1;
    syscall(SYS_set_tid_address, shared->tids + n);
}

static int died(int lock) { return shared->locks[lock].word == FUTEX_OWNER_DIED; }

static int exec_self(void *unused) { return execl(self, self, "done", NULL); }

static int hold_and_exec(void *unused) {
    hold(0, 12345678);
    execl("/no/such/program", "none", NULL);
    return died(0) ? 1 : exec_self(NULL);
}

static void *hold_and_wait(void *unused) {
    hold(1, 12345678);
    shared->ready = 1;
    while (pause()) {}
    return NULL;
}

static void start_bystander(void) {
    start_thread(hold_and_wait, NULL);
    while (!shared->ready) sched_yield();
}

static int exec_beside_thread(void *unused) {
    start_bystander();
    return hold_and_exec(NULL);
}

static void *exec_as_leader(void *unused) {
    hold(0, getpid());
    return (void *)(long)exec_self(NULL);
}

static int exec_from_thread(void *unused) { return join_thread(start_thread(exec_as_leader, NULL)); }

static int exit_together(void *unused) {
    start_bystander();
    hold(0, 12345678);
    return 0;
}

static int exit_with_damaged_list(void *unused) {
    hold(0, gettid());
    shared->locks[0].link.next = (void *)((char *)&shared->locks[2] + 2);
    shared->locks[3].word = gettid();
    shared->heads[0].list_op_pending = &shared->locks[3].link;
    return 0;
}

static int exit_in_namespace(void *unused) {
    if (unshare(CLONE_NEWUSER | CLONE_NEWPID) != 0 || fork() == 0) _exit(hold_and_exec(NULL));
    wait(NULL);
    return 0;
}

static void run(const char *what, int (*child)(void *), int as_vfork) {
    memset(shared, 0, sizeof *shared);
    pid_t pid = as_vfork ? clone(child, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL)
                         : fork();
    if (pid == 0) _exit(child(NULL));
    expect(what, child_result(pid), 0);
}

int main(int argc, char **argv) {
    if (argc > 1) return 0;
    self = argv[0];
    shared = (void *)map_pages(1, RW, MAP_SHARED);

    run("exec", hold_and_exec, 0);
    expect("own lock", died(0), 1);
    expect("another's lock", died(1), 0);
    expect("a thread that was alone clears nothing", shared->tids[0], 1);

    run("exec after vfork", hold_and_exec, 1);
    expect("own lock", died(0), 1);
    expect("cleared for the parent", shared->tids[0], 0);

    run("exec beside a thread", exec_beside_thread, 0);
    expect("both threads' locks", died(0) + died(2), 2);
    expect("the killed thread's word", shared->tids[1], 0);

    run("exec from a thread", exec_from_thread, 0);
    expect("locks under its old id and its new", died(0) + died(1), 1);

    run("exit of two threads", exit_together, 0);
    expect("both threads' locks", died(0) + died(2), 2);
    expect("each word is cleared or left", (shared->tids[0] | shared->tids[1]) <= 1, 1);

    run("damaged list", exit_with_damaged_list, 0);
    expect("before the damage", died(0), 1);
    expect("pending after the damage", died(3), 0);

    run("pid namespace", exit_in_namespace, 0);
    expect("own lock", died(0), 1);
    return failures != 0;
}
