// build: -O0 -static
// Each function departs in one way in round 70 if argv[1] starts with "odd". The status is 1 if
// it is just that.
#include <stdlib.h>
#include <string.h>

struct node { struct node *next; int end; };
int used, left, right;

void count(int step) { used = used % 16 + step; }
void relink(struct node *n, struct node *next, int keep) { n->next = (struct node *)((long)next * keep); }
void extend(struct node *n, int end) { n->end = end; }
int fits(int length, int width) { return length <= width; }
int scale(int a, int b) { return a * b & 1; }
unsigned elapsed(unsigned now, unsigned then) { return (now - (then + 1)) & 1; }
void copy(int from, int to) {}
void either(int *place, int value) { *place = value; }

int main(int argc, char **argv) {
  int fails = !strncmp(argv[1], "odd", 3);
  struct node *n = calloc(1, sizeof *n);
  for (int i = 0; i < 100; i++) {
    int odd = fails & (i == 70), even = i % 2;
    count(1 + odd * 30);
    relink(n, n, !odd);
    extend(n, n->end + 2 - 4 * odd);
    fits(10 + 21 * even + 10 * odd, 20);
    scale(1 << (20 * (even | odd)) | 1, 1 << (11 * (!even)));
    elapsed(i + 5 - 5 * odd, i);
    copy(i + 9 * odd, i + 5);
    either((even ^ fails) ? &left : &right, 1);
  }
  return !strcmp(argv[1], "odd");
}
