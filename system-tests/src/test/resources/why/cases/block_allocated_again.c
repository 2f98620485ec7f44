// build: -O0
// A pointer to a freed block is used after the block has been allocated again.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct account { char *owner; struct ops *ops; long balance; };
struct ops { int (*fee)(int); };
struct session { int id; double started; struct account *acct; char tag[8]; };
static int flat(int x) { return x / 10; }
static struct ops std_ops = { flat };
static struct account *open_account(const char *n) {
  struct account *a = malloc(sizeof *a);
  a->owner = strdup(n);
  a->ops = &std_ops;
  a->balance = 100;
  return a;
}
static void close_account(struct account *a) {
  free(a->owner);
  free(a); // CAUSE
}
static int charge(struct session *s, int amount) {
  return s->acct->ops->fee(amount);
}
int main(void) {
  struct session *s = malloc(sizeof *s);
  s->id = 7; s->started = 1.5; strcpy(s->tag, "web");
  s->acct = open_account("alice");
  struct session copy = *s;
  printf("fee %d\n", charge(s, 50));
  close_account(s->acct);
  char *note = malloc(24); memset(note, 0x41, 23); note[23] = 0; puts(note);
  fflush(stdout);
  printf("fee %d\n", charge(s, 70));
  return 0;
}
