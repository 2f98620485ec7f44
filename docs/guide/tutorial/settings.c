// Reads settings in sections. A section such as [db.replica] is made inside its parent, [db].
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct section {
  char name[32];
  struct section *parent;
  char *host;
};

static struct section *sections;
static int count, capacity;

static struct section *find(const char *name) {
  for (int i = 0; i < count; i++) {
    if (strcmp(sections[i].name, name) == 0) return &sections[i];
  }
  return NULL;
}

static struct section *add(const char *name, struct section *parent) {
  if (count == capacity) {
    capacity += 4;
    sections = realloc(sections, capacity * sizeof *sections);
  }
  struct section *section = &sections[count++];
  *section = (struct section){.parent = parent};
  snprintf(section->name, sizeof section->name, "%s", name);
  return section;
}

static const char *host_of(struct section *section) {
  return section->host ? section->host : host_of(section->parent);
}

int main(void) {
  add("web", NULL)->host = strdup("www.example.org");
  add("cache", NULL)->host = strdup("cache.example.org");
  add("db", NULL);
  add("db.primary", find("db"));
  add("db.replica", find("db"));
  find("db")->host = strdup("db.example.org");
  puts(host_of(find("db.replica")));
}
