// build: -O1
// Makes copies of its variables in every way, and prints each write: name, tid, address, old value, new value.
// The arguments are another build of this program, and a build of it as a library.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef LIBRARY
long loaded = 7;
static volatile long counter;
static __attribute__((constructor)) void start(void) { counter = -1; }
#else
#ifdef OTHER
long only_other, padding[1000] = {1};
#endif
long counter = 100;
struct { long first, second; } pair;
__thread long own = 5;
union { long value; char page[4096]; } shared __attribute__((aligned(4096)));

static __attribute__((noinline)) void bump(const char *name, volatile long *variable) {
  long old = *variable;
  *variable = old + 1;
  dprintf(1, "%s,%d,%ld,%ld,%ld\n", name, gettid(), (long)variable, old, old + 1);
}

static void bump_all(void) {
  bump("counter", &counter);
  bump("second", &pair.second);
  bump("own", &own);
  bump("shared", &shared.value);
#ifdef OTHER
  bump("only_other", &only_other);
#endif
}

static void *in_thread(void *unused) {
  bump("own", &own);
  return 0;
}

// The mapping that stays makes the next load land elsewhere.
static void load(const char *path) {
  void *library = dlopen(path, RTLD_NOW);
  long *loaded = dlsym(library, "loaded");
  bump("loaded", loaded);
  dlclose(library);
  mmap((void *)((long)loaded & -4096), 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

int main(int argc, char **argv) {
  if (argc < 3) {
    bump_all();
    if (argc > 1) load(argv[1]);
    return 0;
  }
  mmap(&shared, sizeof shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  volatile long *page = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  bump_all();
  bump("page", page);
  load(argv[2]);
  load(argv[2]);

  if (fork() == 0) {
    bump_all();
    bump("page", page);
    execl(argv[0], argv[0], argv[2], NULL);
  }
  wait(0);
  if (vfork() == 0) {
    bump("counter", &counter);
    execl(argv[1], argv[1], NULL);
  }
  wait(0);

  // The second thread gets the stack and the storage of the first.
  for (int i = 0; i < 2; i++) {
    pthread_t thread;
    pthread_create(&thread, 0, in_thread, 0);
    pthread_join(thread, 0);
  }
  bump_all();

  // This program has no `counter` but the library's static one.
  if (fork() == 0) {
    char preload[4200];
    snprintf(preload, sizeof preload, "LD_PRELOAD=%s", argv[2]);
    execle("/bin/true", "true", NULL, (char *[]){preload, NULL});
  }
  wait(0);
}
#endif
