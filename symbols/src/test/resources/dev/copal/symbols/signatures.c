int takes(_Complex float z, int first, _Decimal64 d, _Complex long double w, char *second) { return 0; }
_Complex float gives(int first) { return 0; }
_Complex _Float128 gives_in_memory(int second) { return 0; }
int main(void) { return 0; }
