// build:
// Twice loads a library, has it serve 100 keys, and unloads it; the second time in a child. With no
// library, says that it is ready and then waits for a line.
#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

volatile long state;

static void use(const char *path, long first) {
  void *library = dlopen(path, RTLD_NOW);
  long (*serve)(long) = dlsym(library, "serve");
  for (long key = first; key < first + 100; key++) state = serve(key);
  dlclose(library);
}

int main(int argc, char **argv) {
  if (argc == 1) {
    state = 5;
    return write(1, "ready\n", 6) < 0 || getchar() != 'x' ? 1 : 4;
  }
  use(argv[1], 1);
  if (fork() == 0) use(argv[1], 101);
  else wait(0);
  return 0;
}
