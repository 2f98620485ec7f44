// Each comment after a call of stop has an expression, and its value there.
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define KEEP(x) __asm__ volatile("" : : "r"(&(x)) : "memory")
__attribute__((noinline)) void stop(void) { __asm__ volatile("" ::: "memory"); }

enum colour { RED, GREEN = 5 };
typedef struct node { int id; struct node *next; } node_t;
struct flags { unsigned ready : 1; int level : 5; unsigned long wide : 40; };
struct shape { union { int sides; float radius; }; char name[8]; short grid[2][3]; };
typedef double metres;

int balance = -1;
unsigned long largest = -1;
static const char *motto = "go back";
_Thread_local long requests = 100;

int next_ticket(void) {
    static int count = 41;
    return ++count;
}

int main(int argc, char **argv) {
    node_t last = {2, NULL}, first = {1, &last};
    struct flags flags = {1, -3, 1UL << 39};
    struct shape shape = {{4}, "box", {{1, 2, 3}, {4, 5, 6}}};
    metres height = 1.5 * argc;
    enum colour colour = GREEN;
    int *numbers = calloc(4, sizeof *numbers);
    void *opaque = &first;
    numbers[2] = next_ticket();
    KEEP(first); KEEP(flags); KEEP(shape); KEEP(height); KEEP(colour); KEEP(numbers); KEEP(opaque); KEEP(motto);
    int depth = 1;
    {
        int depth = 2;
        KEEP(depth);
        stop();
        // depth => 2
        // first.next->id => 2
        // first.next.id + 1 => 3
        // *first.next => {id = 2, next = 0x0}
        // first.next->next->id => <unavailable>
        // first.next == &last && !last.next => true
        // last.next && last.next->id => false
        // ((struct node *)opaque)->id => 1
        // ((node_t *)opaque + 1) - &first => 1
        // (node_t *)0 == NULL => true
        // flags => {ready = 1, level = -3, wide = 549755813888}
        // flags.level * 2 => -6
        // flags.ready - 2 => -1
        // shape.sides => 4
        // shape.name => "box\000\000\000\000"
        // shape.name == "box" => true
        // shape.name[0] == 'b' => true
        // shape.grid[1] => {4, 5, 6}
        // shape.grid[1][argc] => 5
        // sizeof shape.grid / sizeof(short) => 6
        // sizeof(struct node) => 16
        // *numbers@4 => {0, 0, 42, 0}
        // numbers[2] % 5 << 1 | 1 => 5
        // &numbers[3] - numbers => 3
        // height * 2 => 3
        // (int)height => 1
        // (metres)-1 / 4 => -0.25
        // (depth) - 1 => 1
        // 7 / 2 + 7 / 2.0 => 6.5
        // -7 / 2 => -3
        // -1 < 1u => false
        // (unsigned char)300 => 44 ','
        // 1 / (argc - 1) => <division by zero>
        // colour => GREEN
        // colour == GREEN ? 10 : 20 => 10
        // (enum colour)0 => RED
        // balance => -1
        // largest => 18446744073709551615
        // motto[3] => 98 'b'
        // 'expressions.c'::motto != "go" => true
        // requests => 100
        // next_ticket::count => 42
        // $sp < &first => true
        // *(int *)&balance => -1
    }
    KEEP(depth);
    errno = 0;
    return numbers[0];
}
