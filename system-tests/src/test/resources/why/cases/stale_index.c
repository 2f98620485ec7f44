// build: -O1
// A freed object, whose block was handed out again, gives a bad index.
// Right answer: the free. The index is as much a suspect as the value that it fetched.
#include <stdlib.h>
#include <string.h>
struct table { long size; long *node; };
struct object { long pad[2]; long tag; };
struct { struct table *metatable[2]; char *cache[2]; } g;
static long one = 1;
static struct table plain = { 1, &one };
const char *volatile literal = "a perfectly good string literal";
int main(void) {
  g.metatable[0] = g.metatable[1] = &plain;
  g.cache[0] = malloc(64);
  memcpy(g.cache[0], literal, strlen(literal) + 1);
  struct object *volatile o = malloc(sizeof *o);
  o->tag = 0;
  free(o); // CAUSE
  volatile long *other = malloc(sizeof *o);
  other[2] = 2;
  struct table *volatile t = ((struct table **volatile)g.metatable)[o->tag];
  return *t->node;
}
