// build: -mno-red-zone -no-pie
// Does something that ends a recording, with unsaved work, a blocked thread and a busy child.
#include "../guests/check.h"
#include "../guests/filter.h"

#define RECORDERS_MEMORY ((char *)0x7e7fffbf0000)
#define RECORDERS_BYTES (0x7e8021000000 - 0x7e7fffbf0000)

static int ends[2];

static void *reader(void *unused) {
    char byte;
    return (void *)read(ends[0], &byte, 1);
}

static void by_iret(void) {
    __asm__ volatile("mov %%rsp, %%rax; push $0x2b; push %%rax; pushf; push $0x33; lea 1f(%%rip), %%rax; push %%rax; iretq; 1:"
                     : : : "rax", "memory");
}

static void by_far_return(void) {
    __asm__ volatile("push $0x33; lea 1f(%%rip), %%rax; push %%rax; lretq; 1:" : : : "rax", "memory");
}

static void by_mapping(int flag) {
    NEED(mmap(RECORDERS_MEMORY, RECORDERS_BYTES, RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flag, -1, 0) == RECORDERS_MEMORY);
    RECORDERS_MEMORY[0] = RECORDERS_MEMORY[RECORDERS_BYTES - 1] = 1;
}

// After a fork, new code needs a code cache of its own. This filter has no room to allow that.
static void by_new_code(void) {
    struct sock_filter longest[4096];
    for (int i = 0; i < 4096; i++) longest[i] = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
    NEED(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4096, longest}) == 0);
    unsigned char *code = map_private(1, RW | PROT_EXEC);
    emit_return(code, 5);
    NEED(run_code(code) == 5);
}

__attribute__((noipa)) void opened(void) {}

int main(int argc, char **argv) {
    printf("work that is not saved yet\n");
    volatile int *done = (int *)map_pages(1, RW, MAP_SHARED);
    pid_t child = fork();
    if (child == 0) {
        while (!*done) usleep(100);
        _exit(3);
    }
    NEED(pipe(ends) == 0);
    pthread_t thread = start_thread(reader, NULL);
    usleep(20000);
    opened();

    if (strcmp(argv[1], "iret") == 0) by_iret();
    if (strcmp(argv[1], "far") == 0) by_far_return();
    if (strcmp(argv[1], "map") == 0) by_mapping(MAP_FIXED);
    if (strcmp(argv[1], "reserve") == 0) by_mapping(MAP_FIXED_NOREPLACE);
    if (strcmp(argv[1], "code") == 0) by_new_code();

    *done = 1;
    NEED(write(ends[1], "x", 1) == 1);
    expect("the thread read", join_thread(thread), 1);
    expect("the child gave", child_result(child), 3);
    return 4;
}
