// build:
// main puts a value in rbx, and a million calls then save and restore that register.
long source = 4711;

__attribute__((noipa)) void leaf(void) { __asm__ volatile("mov $1, %%ebx" ::: "rbx"); }

__attribute__((noipa)) void loop(void) {
    for (register int i __asm__("r12") = 0; i < 1000000; i++) {
        leaf();
        __asm__ volatile("" : "+r"(i));
    }
}

__attribute__((noipa)) void done(void) {}

int main(void) {
    __asm__ volatile("mov source(%%rip), %%rbx" ::: "rbx");
    loop();
    done();
    return 0;
}
