// At -O2, `gone` stays in a register that malloc saves and restores. The crash is on the file's last line.
#include <stdlib.h>
#include <string.h>
struct item { unsigned hot : 1, kind : 3; int delta : 9; struct item *next; long spare[3]; };
double rate;
__attribute__((noipa)) struct item *make(int kind) {
  struct item *item = malloc(sizeof *item);
  item->hot = 1;
  item->kind = kind;
  item->delta = -200;
  rate = kind / 2.0;
  return item;
}
__attribute__((noipa)) void drop(struct item *item) { free(item); }
__attribute__((noipa)) void keep(void *any) {}
__attribute__((noipa)) void shadow(struct item *index) {
  keep(index);
  {
    struct item *volatile index = 0;
    keep(index); // hidden
  }
  keep(index);
}
__attribute__((noipa)) long last(struct item *item);
int main(void) {
  struct item *gone = make(5);
  shadow(gone); // whole
  drop(gone);
  char *note = malloc(sizeof *gone);
  keep(memset(note, 'x', sizeof *gone));
  return last(gone) + 1; // dangling
}
long last(struct item *item) { return item->next->spare[0]; /* a line so long that the pane needs a scroll bar */ }
