// build: -O0 -lstdc++
// Prints each block that it makes as "address,size,line,line of its free", then facts about addresses.
#include <malloc.h>
#include <pthread.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define SAY(block, size, freed) printf("%ld,%d,%d,%s\n", (long)(block), size, __LINE__, freed)
#define TEXT(line) #line
#define HERE(line) TEXT(line)
#define FREED(block, size, free) { auto p = block; SAY(p, size, HERE(__LINE__)); free; }

long total[2];

extern "C" void look(const void *address, const char *expected) {}
extern "C" void mark() {}

static void *worker(void *) {
  int local;
  char expected[40];
  sprintf(expected, "stack of thread %d", gettid());
  look(&local, expected);
  return nullptr;
}

static void blocks() {
  volatile size_t huge = -1;
  void *aligned;
  FREED(malloc(10), 10, free(p));
  FREED(calloc(3, 7), 21, free(p));
  FREED(realloc(nullptr, 12), 12, if (!realloc(p, huge)) free(p));
  FREED(malloc(13), 13, SAY(realloc(p, 500000), 500000, ""));
  FREED(reallocarray(nullptr, 5, 3), 15, p = realloc(p, 0));
  FREED((posix_memalign(&aligned, 64, 16), aligned), 16, free(p));
  FREED(aligned_alloc(256, 512), 512, free(p));
  FREED(memalign(128, 17), 17, free(p));
  FREED(valloc(18), 18, free(p));
  FREED(strdup("four"), 5, free(p));
  FREED(new long[4], 32, delete[] p);
  FREED(new std::vector<int>, 24, p->resize(9); SAY(p->data(), 36, HERE(__LINE__)); delete p);
  free(nullptr);
}

int main() {
  fputs("first ", stdout);
  mark();
  puts("line");
  mark();
  blocks();
  char *block = (char *)malloc(24);
  look((char *)main + 0x1c, "main+0x1c");
  look(total, "total");
  look(total + 1, "total+0x8");
  look(block + 8, "8 bytes into a 24-byte block");
  look(block + 24, "0 bytes past a 24-byte block");
  look(nullptr, nullptr);
  worker(nullptr);
  pthread_t thread;
  pthread_create(&thread, nullptr, worker, nullptr);
  pthread_join(thread, nullptr);
  if (fork() == 0) {
    free(block);
    look(block + 1, "1 byte into a freed 24-byte block");
    _exit(0);
  }
  wait(nullptr);
  look(block + 1, "1 byte into a 24-byte block");
  iovec pieces[] = {{(void *)"one\ntw", 6}, {(void *)"o\nthree", 7}};
  writev(2, pieces, 2);
}
