// build: -O0
// Lines to step through. StepperTest knows their numbers.
static int twice(int n) {
    return 2 * n;
}

int opened(int n) {
    n = twice(n);
    return n + 1;
}

int main(void) {
    int result = opened(1);
    return result - 3;
}
