// A cache server: a text protocol, packed values, a hash table, LRU eviction, expiry, billing.
#include "planted.h"

enum { BUCKETS = 13, BUDGET = 255, HEADER = 8, LOG_SLOTS = 16, BURST = 30 };

struct item {
  struct item *chain, *newer, *older;
  int expires, heap_at, size;
  char key[8];
  unsigned char value[80];
};
struct cache {
  struct item *buckets[BUCKETS], *newest, *oldest, *heap[64];
  int count, used;
};
struct client { unsigned tokens, last; long bill; };
struct log { int slots[LOG_SLOTS], head, used; };
struct request { char verb, key[8], text[80]; int number, length; };

int hex_digit(char c) {
  if (c <= '9') return c - '0';
  if (c <= 'F') return c - 'A' + 10;
  return c - 'a' + PLANT(1, 0, 10);  // bug 1, in hex_digit: lower-case digits are 10 too small
}
int unescape(const char *in, char *out) {
  int n = 0;
  for (; *in; in++) {
    if (*in != '%') out[n++] = *in;
    else out[n++] = hex_digit(in[1]) * 16 + hex_digit(in[2]), in += 2;
  }
  return n;
}
const char *parse_word(const char *in, char *out) {
  while (*in != ' ') *out++ = *in++;
  *out = 0;
  return in + 1;
}
const char *parse_number(const char *in, int *out) {
  int n = 0;
  while (*in != ' ') n = n * 10 + *in++ - '0';
  *out = PLANT(2, (short)n, n);  // bug 2, in parse_number: the number is cut to a short
  return in + 1;
}
void parse_request(const char *line, struct request *r) {
  r->verb = line[0];
  r->length = unescape(parse_number(parse_word(line + 2, r->key), &r->number), r->text);
}

int run_length(const char *at, int left) {
  int n = 1;  // bug 3, in run_length: a run of 16 does not fit in four bits
  while (n < left && n < PLANT(3, 16, 15) && at[n] == at[0]) n++;
  return n;
}
int pack(const char *text, int length, unsigned char *out) {
  int size = 0;
  for (int i = 0, n; i < length; i += n) {
    n = run_length(text + i, length - i);
    out[size++] = 0x80 | (n & 15);
    out[size++] = text[i];
  }
  return size;
}
int unpack(const unsigned char *in, int size, char *out) {
  int length = 0;
  for (int i = 0; i < size; length += in[i] & 15, i += 2) memset(out + length, in[i + 1], in[i] & 15);
  return length;
}

unsigned hash(const char *key) {
  unsigned h = 2166136261;
  while (*key) h = (h ^ *key++) * 16777619;
  return h;
}
struct item **bucket_of(struct cache *c, const char *key) { return &c->buckets[hash(key) % BUCKETS]; }
struct item *table_find(struct cache *c, const char *key) {
  struct item *it = *bucket_of(c, key);
  while (it && strcmp(it->key, key)) it = it->chain;
  return it;
}
void table_add(struct cache *c, struct item *it) {
  struct item **bucket = bucket_of(c, it->key);
  it->chain = *bucket;
  *bucket = it;
}
void table_remove(struct cache *c, struct item *it) {
  struct item **bucket = bucket_of(c, it->key), *before = *bucket;
  if (before == it) {
    *bucket = it->chain;
    return;
  }
  while (before && before->chain != it) before = before->chain;
  // bug 4, in table_remove: the rest of the chain is dropped
  if (before) before->chain = PLANT(4, NULL, it->chain);
}

void lru_unlink(struct cache *c, struct item *it) {
  *(it->newer ? &it->newer->older : &c->newest) = it->older;
  *(it->older ? &it->older->newer : &c->oldest) = it->newer;
}
void lru_push(struct cache *c, struct item *it) {
  it->newer = NULL;
  it->older = c->newest;
  *(c->newest ? &c->newest->newer : &c->oldest) = it;
  c->newest = it;
}

void heap_put(struct cache *c, int at, struct item *it) { c->heap[at] = it, it->heap_at = at; }
void sift_up(struct cache *c, struct item *it) {
  int at = it->heap_at;
  for (; at && c->heap[(at - 1) / 2]->expires > it->expires; at = (at - 1) / 2) {
    heap_put(c, at, c->heap[(at - 1) / 2]);
  }
  heap_put(c, at, it);
}
void sift_down(struct cache *c, struct item *it) {
  int at = it->heap_at;
  for (int child; (child = 2 * at + 1) < c->count; at = child) {
    if (child + 1 < c->count && c->heap[child + 1]->expires < c->heap[child]->expires) child++;
    if (c->heap[child]->expires >= it->expires) break;
    heap_put(c, at, c->heap[child]);
  }
  heap_put(c, at, it);
}
void heap_remove(struct cache *c, struct item *it) {
  struct item *last = c->heap[--c->count];
  if (last == it) return;
  heap_put(c, it->heap_at, last);
  if (PLANT(5, 0, 1)) sift_up(c, last);  // bug 5, in heap_remove: the moved item never rises
  sift_down(c, last);
}

void drop(struct cache *c, struct item *it) {
  table_remove(c, it);
  lru_unlink(c, it);
  heap_remove(c, it);
  c->used -= HEADER + it->size;
  free(it);
}
// bug 6, in is_expired: an item outlives its last moment
int is_expired(struct item *it, int now) { return PLANT(6, it->expires < now, it->expires <= now); }
void expire(struct cache *c, int now) {
  while (c->count && is_expired(c->heap[0], now)) printf("expired %s\n", c->heap[0]->key), drop(c, c->heap[0]);
}
// bug 7, in fits: the header is not counted
int fits(struct cache *c, int size) { return c->used + size + PLANT(7, 0, HEADER) <= BUDGET; }
void store(struct cache *c, struct request *r, int now) {
  struct item *it = calloc(1, sizeof *it);
  strcpy(it->key, r->key);
  it->size = pack(r->text, r->length, it->value);
  it->expires = now + r->number;
  while (!fits(c, it->size)) drop(c, c->oldest);
  c->used += HEADER + it->size;
  table_add(c, it);
  lru_push(c, it);
  heap_put(c, c->count++, it);
  sift_up(c, it);
}
void prolong(struct cache *c, struct item *it, int until) {
  // bug 8, in prolong: it can shorten a life
  it->expires = PLANT(8, until, until > it->expires ? until : it->expires);
  sift_down(c, it);
  printf("until %d\n", it->expires);
}
void reply(struct cache *c, struct item *it) {
  char text[80];
  lru_unlink(c, it);
  lru_push(c, it);
  printf("%.*s\n", unpack(it->value, it->size, text), text);
}

void refill(struct client *who, unsigned now) {
  // bug 9, in refill: the clock can go back
  who->tokens += PLANT(9, now - who->last, now > who->last ? now - who->last : 0) / 16;
  if (who->tokens > BURST) who->tokens = BURST;
  who->last = now;
}
int admit(struct client *who, unsigned now, unsigned cost) {
  refill(who, now);
  if (who->tokens < cost) return 0;
  who->tokens -= cost;
  return 1;
}
long price_of(int length, int time) {  // bug 10, in price_of: a product overflows
  return PLANT(10, length * time * 7000, (long)length * time * 7000) / 1000000;
}

int log_put(struct log *log, int entry) {
  if (log->used >= LOG_SLOTS + PLANT(11, 1, 0)) return 0;  // bug 11, in log_put: one entry too many
  log->slots[(log->head + log->used++) % LOG_SLOTS] = entry;
  return 1;
}
void log_ship(struct log *log) {
  printf("log %d\n", log->slots[log->head]);
  log->head = (log->head + 1) % LOG_SLOTS;
  log->used--;
}

void serve(struct cache *c, struct client *who, struct request *r, int now) {
  struct item *it = table_find(c, r->key);
  if (!admit(who, now, r->verb == 's' ? 4 : 1)) puts("busy");
  else if (r->verb == 's') {
    if (it) drop(c, it);
    store(c, r, now);
    who->bill += price_of(r->length, r->number);
  } else if (!it) puts("miss");
  else if (r->verb == 'g') reply(c, it);
  else if (r->verb == 't') prolong(c, it, now + r->number);
  else drop(c, it);
}

void make_request(char *line) {
  char verb = "sssssggggggtd"[BELOW(13)];
  int time = verb == 't' ? 1200 + BELOW(2000) : BELOW(120) ? 300 + BELOW(3000) : BELOW(60000);
  line += sprintf(line, "%c k%d %d ", verb, BELOW(30), time);
  for (int runs = verb == 's' ? 1 + BELOW(4) : 0; runs; runs--) {
    int n = 1 + BELOW(BELOW(40) ? 6 : 18);
    line = (char *)memset(line, 'a' + BELOW(26), n) + n;
    if (!BELOW(3)) line += sprintf(line, BELOW(40) ? "%%%02X" : "%%%02x", 33 + BELOW(30));
  }
  *line = 0;
}
int main(int argc, char **argv) {
  static struct log log;
  struct cache *c = calloc(1, sizeof *c);
  struct client who = {BURST, 1000, 0};
  begin(argv[1]);
  for (int i = 0, now = 1000; i < 120; i++) {
    char line[120];
    struct request r;
    now += BELOW(300) ? BELOW(80) : -20;
    make_request(line);
    parse_request(line, &r);
    expire(c, now);
    serve(c, &who, &r, now);
    printf("%s %d '%.*s': %u tokens, bill %ld\n", r.key, r.number, r.length, r.text, who.tokens, who.bill);
    if (r.verb == 's') log_put(&log, i);
    else if (log.used && BELOW(100) < 52) log_ship(&log);
  }
  return check();
}
