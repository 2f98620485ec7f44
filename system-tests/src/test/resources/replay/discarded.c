// build: -static
// Prints the first byte of a file as it is read, and as a mapping shows it after a discarded store.
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv) {
  int file = open(argv[1], O_RDONLY);
  char first, *mapped = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
  *mapped = '!';
  if (read(file, &first, 1) != 1 || madvise(mapped, 4096, MADV_DONTNEED)) return 1;
  printf("%c%c\n", first, *mapped);
}
