// build: -lstdc++
// Each block's size is the number in the comment on the line that should be charged with it.
#include <cstdlib>
#include <cstring>
#include <vector>

#define KEPT __attribute__((noipa))
void *volatile kept;

KEPT void *xmalloc(size_t size) {
  void *block = malloc(size);
  if (!block) abort();
  return block;
}
KEPT void xfree(void *block) { free(block); }
KEPT char *xstrdup(const char *text) { return strcpy((char *)xmalloc(strlen(text) + 1), text); }
KEPT void *obtain(size_t size) { return (char *)xmalloc(size + 16) + 16; }
static inline __attribute__((always_inline)) void *checked_calloc(size_t size) { return calloc(1, size); }
void *operator new(size_t size) { return xmalloc(size); }
void operator delete(void *block, size_t) noexcept { xfree(block); }

struct Node { int value; char rest[104]; };
KEPT Node *alloc_node(int value) {
  Node *node = (Node *)xmalloc(sizeof(Node)); // 108
  node->value = value;
  return node;
}
KEPT void *lookup(int key) {
  kept = malloc(109); // 109
  return key ? nullptr : (void *)&kept;
}

int main() {
  kept = xmalloc(101); // 101
  xfree(kept); // FREE
  kept = xstrdup("a text of twenty-three."); // 24
  kept = obtain(87); // 103
  kept = checked_calloc(104); // 104
  kept = new char[105]; // 105
  std::vector<char> letters(106); // 106
  kept = letters.data();
  kept = alloc_node(1);
  lookup(1);
}
