// A calculator: a lexer, a parser, a simplifier, a compiler to bytes, a machine and a report.
#include "planted.h"

enum { NUMBER = 'n', NAME = 'v', SMALL = 'b', MODULUS = 1000003, WIDTH = 60 };

struct lexer { const char *at; int kind; long value; };
struct node { int kind; long value; struct node *left, *right; };
struct code { signed char bytes[200]; long constants[40]; int size, constant_count; };
struct machine { long stack[40]; int top; };
struct page { int column, lines; };

char names[16][8];
long variables[16], largest[5];
int name_count, largest_count;

int is_digit(char c) { return c >= '0' && c <= '9'; }
int is_letter(char c) { return c >= 'a' && c <= 'z'; }
int intern(const char *name, int length) {
  for (int i = 0; i < name_count; i++) {  // bug 1, in intern: a prefix matches
    if (!strncmp(names[i], name, length) && PLANT(1, 1, !names[i][length])) return i;
  }
  memcpy(names[name_count], name, length);
  return name_count++;
}
long suffix_scale(char c) {
  if (c == 'K') return 1000;
  if (c == 'M') return PLANT(2, 100000, 1000000);  // bug 2, in suffix_scale: a zero is missing
  return 1;
}
void lex_number(struct lexer *l) {
  for (l->value = 0; is_digit(*l->at); l->at++) l->value = l->value * 10 + *l->at - '0';
  long scale = suffix_scale(*l->at);
  l->at += scale > 1;
  l->value *= scale;
  l->kind = NUMBER;
}
void lex_name(struct lexer *l) {
  const char *start = l->at;
  while (is_letter(*l->at)) l->at++;
  l->value = intern(start, l->at - start);
  l->kind = NAME;
}
void advance(struct lexer *l) {
  if (is_digit(*l->at)) lex_number(l);
  else if (is_letter(*l->at)) lex_name(l);
  else l->kind = *l->at++;
}

struct node *make_node(int kind, long value, struct node *left, struct node *right) {
  struct node *n = malloc(sizeof *n);
  *n = (struct node){kind, value, left, right};
  return n;
}
int precedence(int kind) { return kind == '+' || kind == '-' ? 1 : kind == '*' || kind == '/' ? 2 : kind == '^' ? 3 : 0; }
// bug 3, in right_precedence: powers group to the left
int right_precedence(int kind) { return precedence(kind) + PLANT(3, 1, kind != '^'); }
struct node *parse(struct lexer *l, int least);
struct node *parse_operand(struct lexer *l) {
  struct node *n = l->kind == '(' ? (advance(l), parse(l, 1)) : make_node(l->kind, l->value, NULL, NULL);
  advance(l);
  return n;
}
struct node *parse(struct lexer *l, int least) {
  struct node *n = parse_operand(l);
  for (int kind; precedence(kind = l->kind) >= least;) {
    advance(l);
    n = make_node(kind, 0, n, parse(l, right_precedence(kind)));
  }
  return n;
}

int is_constant(struct node *n, long value) { return n->kind == NUMBER && n->value == value; }
struct node *simplify(struct node *n) {
  if (!n->left) return n;
  n->left = simplify(n->left);
  n->right = simplify(n->right);
  if (precedence(n->kind) == 1 && is_constant(n->right, 0)) return n->left;
  // bug 4, in simplify: 0 - x becomes x
  if (is_constant(n->left, 0) && PLANT(4, precedence(n->kind) == 1, n->kind == '+')) return n->right;
  return n;
}

void emit(struct code *c, int byte) { c->bytes[c->size++] = byte; }
void emit_constant(struct code *c, long value) {
  if (value <= PLANT(5, 128, 127)) {  // bug 5, in emit_constant: 128 does not fit in a byte
    emit(c, SMALL), emit(c, value);
  } else {
    emit(c, NUMBER), emit(c, c->constant_count);
    c->constants[c->constant_count++] = value;
  }
}
void compile(struct code *c, struct node *n) {
  if (n->kind == NUMBER) emit_constant(c, n->value);
  else if (n->kind == NAME) emit(c, NAME), emit(c, n->value);
  else compile(c, n->left), compile(c, n->right), emit(c, n->kind);
}

void push(struct machine *m, long value) { m->stack[m->top++] = value % MODULUS; }
long pop(struct machine *m) { return m->stack[--m->top]; }
long floor_divide(long a, long b) {
  if (!b) return 0;  // bug 6, in floor_divide: an exact negative quotient is rounded down too
  return a / b - ((a < 0) != (b < 0) && PLANT(6, a != 0, a % b != 0));
}
long power(long base, long exponent) {
  long result = 1;  // bug 7, in power: the product is cut to an int
  for (int i = 0; i < (exponent & 3); i++) result = PLANT(7, (int)(result * base), result * base) % MODULUS;
  return result;
}
long apply(int kind, long a, long b) {
  return kind == '+' ? a + b : kind == '-' ? a - b : kind == '*' ? a * b : kind == '/' ? floor_divide(a, b) : power(a, b);
}
long run(struct code *c) {
  struct machine m = {.top = 0};
  for (int pc = 0; pc < c->size;) {
    int kind = c->bytes[pc++];
    if (kind == SMALL) push(&m, c->bytes[pc++]);
    else if (kind == NUMBER) push(&m, c->constants[c->bytes[pc++]]);
    else if (kind == NAME) push(&m, variables[c->bytes[pc++]]);
    else {
      long b = pop(&m), a = pop(&m);
      push(&m, apply(kind, a, b));
    }
  }
  return pop(&m);
}

int format_group(char *out, int group) {  // bug 8, in format_group: a group under 10 is one zero short
  int n = 0;
  out[n++] = ',';
  if (group < 100) out[n++] = '0';
  if (PLANT(8, 0, group < 10)) out[n++] = '0';
  return n + sprintf(out + n, "%d", group);
}
int format(char *out, long value) {
  if (value < 0) return *out = '-', 1 + format(out + 1, -value);
  if (value < 1000) return sprintf(out, "%ld", value);
  int n = format(out, value / 1000);
  return n + format_group(out + n, value % 1000);
}
// bug 9, in has_room: the space is not counted
int has_room(struct page *p, int length) { return p->column + length + PLANT(9, 0, 1) <= WIDTH; }
void put_word(struct page *p, const char *word, int length) {
  if (!has_room(p, length)) putchar('\n'), p->column = 0, p->lines++;
  printf(" %s", word);
  p->column += length + 1;
}
void note_largest(long value) {
  // bug 10, in note_largest: a value that ties with the smallest kept is taken for a new one
  if (largest_count == 5 && PLANT(10, value < largest[4], value <= largest[4])) return;
  int at = largest_count < 5 ? largest_count++ : 4;
  for (; at && largest[at - 1] < value; at--) largest[at] = largest[at - 1];
  largest[at] = value;
  putchar('!');
}

const char *some_name(void) {
  static const char *const known[] = {"x", "y", "rate", "sum", "net", "tax"};
  return BELOW(250) ? known[BELOW(6)] : "ra";
}
char *make_expression(char *out, int depth) {
  for (int terms = 1 + BELOW(3); terms; terms--) {
    if (depth && !BELOW(5)) *out = '(', out = make_expression(out + 1, depth - 1), *out++ = ')';
    else if (BELOW(3)) out += sprintf(out, "%d%s", BELOW(BELOW(2) ? 12 : 200), BELOW(15) ? "" : BELOW(15) ? "K" : "M");
    else out = stpcpy(out, some_name());
    if (terms > 1) *out++ = "++--**/^"[BELOW(8)];
  }
  *out = 0;
  return out;
}
int main(int argc, char **argv) {
  struct page page = {0, 0};
  begin(argv[1]);
  for (int i = 0; i < 40; i++) {
    char line[300], word[20];
    make_expression(line + sprintf(line, "%s=", some_name()), 2);
    struct lexer l = {line};
    struct code c = {.size = 0};
    advance(&l);
    long *variable = &variables[l.value];
    advance(&l), advance(&l);
    compile(&c, simplify(parse(&l, 1)));
    *variable = run(&c);
    note_largest(*variable);
    put_word(&page, word, format(word, *variable));
  }
  return check();
}
