// build:
// Waits for another process to change a file that it has mapped, and then runs on without it.
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

volatile long sum;

int main(int argc, char **argv) {
  volatile char *word = mmap(0, 4096, PROT_READ, MAP_SHARED, open(argv[1], O_RDONLY), 0);
  puts("mapped");
  fflush(stdout);
  while (*word == 'a') usleep(1000);
  char seen = *word;
  munmap((void *)word, 4096);
  for (int round = 0; round < 100; round++) {
    for (int i = 0; i < 1000; i++) sum += seen;
    usleep(10000);
  }
  printf("%ld\n", sum);
}
