// build: -O1 -fno-builtin -Wl,-z,lazy
// Passes values along known routes. Each call of arrived() names a route, and gives the place where
// its bytes are now and the place where they were planted.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BIG = 9000, PAGE = 4096 };

static unsigned char planted[BIG], scratch[BIG + 64], result[BIG + 64];
static uint64_t *const word = (uint64_t *)planted;
static uint64_t out;

__attribute__((noipa)) void arrived(const char *route, const void *at, long size, const void *from) {}

// Every byte is computed here, and stored once.
__attribute__((noipa)) static void plant(void) {
  uint64_t state = 1;
  for (int i = 0; i < BIG / 8; i++) {
    state = state * 6364136223846793005 + 1442695040888963407;
    word[i] = (state & 0x7e7e7e7e7e7e7e7e) + 0x0101010101010101;
  }
}

#define ROUTE(name, size, skipped, code)                                                  \
  asm volatile("sub $128, %%rsp;" code "; add $128, %%rsp"                                \
               :                                                                          \
               : "S"(planted), "D"(&out)                                                  \
               : "rax", "rbx", "rcx", "rdx", "r11", "xmm0", "xmm1", "memory", "cc");      \
  arrived(name, &out, size, planted + skipped)

static void registers(void) {
  ROUTE("high byte", 1, 1, "mov (%%rsi), %%rax; mov %%ah, %%bl; mov $7, %%bh; mov %%bl, (%%rdi)");
  ROUTE("extended", 2, 0, "movswl (%%rsi), %%eax; cdqe; mov %%rax, (%%rdi)");
  ROUTE("cmov", 8, 8,
        "mov (%%rsi), %%rax; xor %%ecx, %%ecx; cmove 8(%%rsi), %%rax; cmovne 16(%%rsi), %%rax;"
        "mov %%rax, (%%rdi)");
  ROUTE("stack", 8, 0, "push (%%rsi); pop %%rax; xchg %%rax, %%rbx; push %%rbx; pop (%%rdi)");
  ROUTE("field", 4, 4, "mov (%%rsi), %%rax; shr $32, %%rax; mov %%eax, (%%rdi)");
  ROUTE("shuffle", 4, 12, "movups (%%rsi), %%xmm0; pshufd $3, %%xmm0, %%xmm1; movd %%xmm1, (%%rdi)");
  ROUTE("x87", 8, 0,
        "fldt (%%rsi); fld1; fxch; fstpt -16(%%rsp); fstp %%st(0); mov -16(%%rsp), %%rax;"
        "mov %%rax, (%%rdi)");
  ROUTE("x87 double", 8, 0, "fldl (%%rsi); fstpl (%%rdi)");
}

static void copies(void) {
  static const int sizes[] = {1, 2, 3, 7, 8, 15, 16, 31, 33, 63, 64, 65, 129, 257, 600, BIG};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
    int size = sizes[i];
    memcpy(scratch + 3, planted, size);
    memmove(scratch + 8, scratch + 3, size);
    memmove(scratch + 1, scratch + 8, size);
    arrived("memmove", scratch + 1, size, planted);
    scratch[1 + size] = 0;
    strcpy((char *)result + 5, (char *)scratch + 1);
    arrived("strcpy", result + 5, size, planted);
    memset(result, planted[9], size);
    arrived("memset", result + size / 2, 1, planted + 9);
  }
  memcpy(scratch, planted, 3);
  void *to = scratch + 3, *from = scratch;
  long count = 200;
  asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
  arrived("rep over itself", scratch + 151, 2, planted + 1);
  to = result + 72, from = planted + 72, count = 10;
  asm volatile("std; rep movsq; cld" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
  arrived("rep downwards", result, 80, planted);
}

static void handler(int number) { asm volatile("pxor %%xmm1, %%xmm1" ::: "xmm1"); }

static void *in_thread(void *value) {
  static __thread volatile int own = 77;
  return own ? value : NULL;
}

static void kernel(void) {
  // The first call goes through the lazy binder, which saves and restores the vectors.
  ROUTE("binder", 8, 0, "movq (%%rsi), %%xmm1; call getppid@plt; movq %%xmm1, (%%rdi)");

  signal(SIGTRAP, handler);
  ROUTE("signal, general", 8, 0, "mov (%%rsi), %%rdx; int3; mov %%rdx, (%%rdi)");
  ROUTE("signal, vector", 8, 0, "movq (%%rsi), %%xmm1; int3; movq %%xmm1, (%%rdi)");

  char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(pages + 100, planted, 50);
  pages = mremap(pages, PAGE, 100 * PAGE, MREMAP_MAYMOVE);
  arrived("mremap", pages + 100, 50, planted);
  arrived("fresh", pages + 200, 8, NULL);

  pthread_t thread;
  pthread_create(&thread, NULL, in_thread, (void *)word[2]);
  pthread_join(thread, (void **)&out);
  arrived("thread", &out, 8, word + 2);
}

static void processes(void) {
  int stream[2], packets[2];
  if (pipe(stream) || socketpair(AF_UNIX, SOCK_SEQPACKET, 0, packets)) abort();
  if (fork() == 0) {
    dup2(stream[1], 1);
    struct iovec halves[] = {{planted + 10, 5}, {planted + 15, 25}};
    if (write(1, planted, 10) < 0 || writev(1, halves, 2) < 0) abort();
    send(packets[1], planted, 30, 0);
    send(packets[1], planted + 100, 30, 0);
    _exit(0);
  }
  wait(NULL);
  if (read(stream[0], result, 7) < 0 || read(stream[0], result, 100) < 0) abort();
  arrived("pipe", result, 33, planted + 7);
  recv(packets[0], result, 4, 0);
  recv(packets[0], result, 4, MSG_PEEK);
  recv(packets[0], result, 100, 0);
  arrived("socket pair", result, 30, planted + 100);
}

static void sources(char **arguments) {
  if (read(open("/dev/zero", O_RDONLY), result, 8) < 0) abort();
  out = *(volatile uint64_t *)result;
  arrived("read", &out, 8, NULL);
  arrived("argument", arguments[0], 2, NULL);
  memcpy(result, "constant text", 8);
  arrived("text", result, 8, NULL);
  ROUTE("sum", 8, 0, "mov $40, %%eax; add 8(%%rsi), %%rax; mov %%rax, (%%rdi)");
  ROUTE("mixed", 8, 0, "mov (%%rsi), %%rax; mov $5, %%al; mov %%rax, (%%rdi)");
  ROUTE("saved often", 8, 0,
        "mov (%%rsi), %%rbx; mov $500, %%ecx; 1: push %%rbx; pop %%rbx; loop 1b; mov %%rbx, (%%rdi)");
}

int main(int count, char **arguments) {
  plant();
  registers();
  copies();
  kernel();
  processes();
  sources(arguments);
}
