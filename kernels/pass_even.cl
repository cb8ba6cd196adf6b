// A pass of radix 2, 4, 8 or 16 on single points. Radix 8 and 16 are two steps in registers, so
// they leave their outputs in digit-reversed order.

#ifndef EACH_LEG
#define EACH_LEG(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define LOAD_LEG(leg) float2 x##leg = leg < RADIX ? GET_POINT(leg) : (float2)(0.0f);
#define STORE_LEG(leg)         \
    if (leg < RADIX) {         \
        PUT_POINT(leg, x##leg) \
    }
#define FOUR(a, b, c, d) BUTTERFLY_4(float2, times_minus_i, x##a, x##b, x##c, x##d)

#define COS_SIXTEENTH 0.92387953251128676f
#define SIN_SIXTEENTH 0.38268343236508977f

INLINE float2 turned_eighth(float2 a) { return (a + times_minus_i(a)) * HALF_ROOT_2; }
INLINE float2 turned_three_eighths(float2 a) { return (times_minus_i(a) - a) * HALF_ROOT_2; }
#endif

INLINE void PASS(PASS_PARAMETERS) {
    EACH_TRIP(TILE / RADIX) {
        const uint butterfly = item + trip * ITEMS;
        const uint base = FIRST_LEG(butterfly);
        EACH_LEG(LOAD_LEG)
#if RADIX == 2
        BUTTERFLY_2(x0, x1)
#elif RADIX == 4
        FOUR(0, 1, 2, 3)
#elif RADIX == 8
        FOUR(0, 2, 4, 6)
        FOUR(1, 3, 5, 7)
        x3 = turned_eighth(x3);
        x5 = times_minus_i(x5);
        x7 = turned_three_eighths(x7);
        BUTTERFLY_2(x0, x1)
        BUTTERFLY_2(x2, x3)
        BUTTERFLY_2(x4, x5)
        BUTTERFLY_2(x6, x7)
#else
        FOUR(0, 4, 8, 12)
        FOUR(1, 5, 9, 13)
        FOUR(2, 6, 10, 14)
        FOUR(3, 7, 11, 15)
        x5 = times(x5, (float2)(COS_SIXTEENTH, -SIN_SIXTEENTH));
        x6 = turned_eighth(x6);
        x7 = times(x7, (float2)(SIN_SIXTEENTH, -COS_SIXTEENTH));
        x9 = turned_eighth(x9);
        x10 = times_minus_i(x10);
        x11 = turned_three_eighths(x11);
        x13 = times(x13, (float2)(SIN_SIXTEENTH, -COS_SIXTEENTH));
        x14 = turned_three_eighths(x14);
        x15 = times(x15, (float2)(-COS_SIXTEENTH, SIN_SIXTEENTH));
        FOUR(0, 1, 2, 3)
        FOUR(4, 5, 6, 7)
        FOUR(8, 9, 10, 11)
        FOUR(12, 13, 14, 15)
#endif
        EACH_LEG(STORE_LEG)
    }
}
