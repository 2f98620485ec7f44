// build: -O0
// The second call has a handler run on a stack above its own frame. The third leaves by longjmp.
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

static jmp_buf out;

static void handle(int sig) {}

static void finish(void) {}

static void serve(int kind) {
    if (kind == 1) raise(SIGUSR1);
    finish();
    if (kind == 2) longjmp(out, 1);
}

int main(void) {
    char above[65536];
    sigaltstack(&(stack_t){above, 0, sizeof above}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
    serve(0);
    serve(1);
    if (!setjmp(out)) serve(2);
    getppid();
    serve(3);
    return 0;
}
