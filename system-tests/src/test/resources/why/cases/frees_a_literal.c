// A setting's name is either borrowed or its own, and renaming forgets to ask which.
#include <stdlib.h>
#include <string.h>

struct setting { char *name; int borrowed; };

__attribute__((noipa)) void borrow_name(struct setting *setting, const char *name) {
  setting->name = (char *)name;
  setting->borrowed = 1;
}

__attribute__((noipa)) void rename_to(struct setting *setting, const char *name) {
  free(setting->name); // CAUSE
  setting->name = strdup(name);
  setting->borrowed = 0;
}

int main(void) {
  struct setting setting;
  borrow_name(&setting, "colour");
  rename_to(&setting, "shade");
}
