// A pass of radix 2, 4, 8 or 16 on single points. Radix 8 and 16 are two steps in registers, so
// they leave their outputs in digit-reversed order.

#ifndef EACH_LEG
#define FOUR_LEGS(X, first, a, b, c, d) \
    X((first), a) X((first + 1), b) X((first + 2), c) X((first + 3), d)
#define EACH_LEG(X)                 \
    FOUR_LEGS(X, 0, x0, x1, x2, x3) \
    FOUR_LEGS(X, 4, x4, x5, x6, x7) \
    FOUR_LEGS(X, 8, x8, x9, x10, x11) FOUR_LEGS(X, 12, x12, x13, x14, x15)
#define LOAD_LEG(leg, x) float2 x = leg < RADIX ? GET_POINT(leg) : vec2(0.0f, 0.0f);
#define STORE_LEG(leg, x) \
    if (leg < RADIX) {    \
        PUT_POINT(leg, x) \
    }
#define FOUR(a, b, c, d) BUTTERFLY_4(float2, times_minus_i, a, b, c, d)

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
        BUTTERFLY_2(float2, x0, x1)
#elif RADIX == 4
        FOUR(x0, x1, x2, x3)
#elif RADIX == 8
        FOUR(x0, x2, x4, x6)
        FOUR(x1, x3, x5, x7)
        x3 = turned_eighth(x3);
        x5 = times_minus_i(x5);
        x7 = turned_three_eighths(x7);
        BUTTERFLY_2(float2, x0, x1)
        BUTTERFLY_2(float2, x2, x3)
        BUTTERFLY_2(float2, x4, x5)
        BUTTERFLY_2(float2, x6, x7)
#else
        FOUR(x0, x4, x8, x12)
        FOUR(x1, x5, x9, x13)
        FOUR(x2, x6, x10, x14)
        FOUR(x3, x7, x11, x15)
        x5 = times(x5, vec2(COS_SIXTEENTH, -SIN_SIXTEENTH));
        x6 = turned_eighth(x6);
        x7 = times(x7, vec2(SIN_SIXTEENTH, -COS_SIXTEENTH));
        x9 = turned_eighth(x9);
        x10 = times_minus_i(x10);
        x11 = turned_three_eighths(x11);
        x13 = times(x13, vec2(SIN_SIXTEENTH, -COS_SIXTEENTH));
        x14 = turned_three_eighths(x14);
        x15 = times(x15, vec2(-COS_SIXTEENTH, SIN_SIXTEENTH));
        FOUR(x0, x1, x2, x3)
        FOUR(x4, x5, x6, x7)
        FOUR(x8, x9, x10, x11)
        FOUR(x12, x13, x14, x15)
#endif
        EACH_LEG(STORE_LEG)
    }
}
