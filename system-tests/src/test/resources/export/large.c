// build: -O1 -static
// Moves much memory in one step: by a system call to an odd address, and by rep in both directions.
#include <fcntl.h>
#include <unistd.h>

char fetched[200001], copied[200001], filled[200001];

int main(int argc, char **argv) {
  if (read(open(argv[0], O_RDONLY), fetched + 1, sizeof fetched - 1) != sizeof fetched - 1) return 1;
  void *from = fetched, *to = copied;
  unsigned long count = sizeof copied;
  __asm__ volatile("rep movsb" : "+S"(from), "+D"(to), "+c"(count) : : "memory");
  to = filled + 5000, count = 5000;
  __asm__ volatile("std; rep stosb; cld" : "+D"(to), "+c"(count) : "a"(7) : "memory");
  return 0;
}
