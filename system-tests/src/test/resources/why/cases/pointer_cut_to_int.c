// build: -w
// A function that returns a pointer is called as if it returned int, so the upper half is lost.
// Right answer: the line in main that keeps only 32 bits of the pointer.
#include <stdio.h>
#include <string.h>
__attribute__((noipa)) char *copy_text(const char *s) {
  return strdup(s);
}
int undeclared_copy() __asm__("copy_text"); /* what a missing prototype means */
__attribute__((noipa)) void show(const char *label) {
  printf("%c\n", label[0]);
}
int main(void) {
  char *label = (char *)(long)undeclared_copy("total"); // CAUSE
  show(label);
}
