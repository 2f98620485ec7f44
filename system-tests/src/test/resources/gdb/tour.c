// build: -O0
// Something of everything that one thread does. Tests name lines by their comments.
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int total;
int seen = 7;
struct { long first, second; } pair;
char page[5000];
char input[8];
volatile int handled;
__thread int own = 5;

static int square(int x) {
  int result = x * x; // square
  return result;
}

static int factorial(int n) {
  if (n <= 1) return 1;
  return n * factorial(n - 1);
}

static double half(double x) { return x / 2; }

static void handler(int number) {
  handled += number; // handler
}

static void machine(void) {
  static const int lanes[4] = {1, 2, 3, 4};
  __asm__ volatile("movdqu %0, %%xmm3; fld1; fldpi; fldz\n"
                   ".globl loaded\nloaded: paddd %%xmm3, %%xmm3; faddp; faddp; fstp %%st(0)\n"
                   ".globl added\nadded: nop" : : "m"(lanes) : "xmm3");
}

static void plugin(const char *path) {
  void *library = dlopen(path, RTLD_NOW); // open
  int (*bump)(int) = (int (*)(int))dlsym(library, "bump");
  total += bump(3); // call
  dlclose(library);
} // closed

int main(int argc, char **argv) {
  total = square(3); // start
  total += factorial(4);
  double h = half(5); // half
  for (int i = 0; i < 3; i++)
    total += square(i); // loop
  own += seen + (int)h; // read
  page[4321] = 9;
  __asm__ volatile("pcmpeqd %%xmm0, %%xmm0; movdqu %%xmm0, %0" : "=m"(pair) : : "xmm0");
  int ends[2];
  if (pipe(ends) || write(ends[1], "kernel", 6) != 6 || read(ends[0], input, 6) != 6) return 2;
  machine();
  signal(SIGUSR1, handler); // signals
  signal(SIGALRM, handler);
  signal(SIGRTMIN + 3, handler);
  raise(SIGUSR1);
  raise(SIGALRM);
  raise(SIGRTMIN + 3);
  plugin(argv[1]);
  unsigned spin = 0;
  for (int i = 0; i < 100; i++) spin += i; // spin
  for (int i = -150; i < 150; i++)
    spin += square(i); // many
  int *volatile nowhere = (int *)16;
  return *nowhere + argc; // crash
}
