// Each comment after a call of stop has an expression, and its value there.
__attribute__((noinline)) void stop(void) { __asm__(""); }
typedef long double precise;

int main(void) {
    _Float16 half = 1.5f;
    precise tenth = 0.1L;
    _Float128 quad = 0.5;
    _Decimal32 small = -9999999.df;
    _Decimal64 decimal = 1.5dd;
    _Decimal128 large = 1.25E+100dl;
    __int128 wide = -((__int128)1 << 100);
    stop();
    // half * 2 => 3
    // tenth => 0.100000000000000000001
    // tenth < 0.11 => true
    // quad + 1 => 1.5
    // small => -9999999
    // decimal => 1.5
    // decimal * 2 => 3
    // large => 1.25E+100
    // wide / 2 => -633825300114114700748351602688
}
