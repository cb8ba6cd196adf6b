// A pass of radix 2, 3, 4, 5 or 7 on two neighbouring butterflies at once. Every index here counts
// pairs.

#ifndef STEP
#define STEP (STRIDE / 2)
#define FIRST_PAIR(butterfly) ((butterfly) / STEP * (RADIX * STEP) + (butterfly) % STEP)
#define PAIR_IN_FRAME(index) (IN_FRAME(2 * (index)) / 2)

// A work-item takes so many neighbouring butterflies in a row.
#define RUN (FIRST == 1 ? FIRST_RUN : 1)

// With a power of two, the work-item's and the trip's parts of an index never carry into each
// other, and the trip's part is a constant once the loop is unrolled.
#define SEPARABLE (UNROLLED == 1 && (STEP & (STEP - 1)) == 0)
#define TWIDDLE(leg, moving, steady) \
    TABLE_FLOAT4(TWIDDLES, moving % STEP, steady % STEP + (leg - 1) * STEP)

// An odd butterfly works on the sums and differences of legs j and RADIX - j, and gives outputs k
// and RADIX - k together.
#define FOLD(j, sum, difference)             \
    float4 sum = x0, difference = x0;        \
    if (2 * j < RADIX) {                     \
        sum = GET_PAIR(j);                   \
        difference = GET_PAIR((RADIX - j));  \
        BUTTERFLY_2(float4, sum, difference) \
        total += sum;                        \
    }
#define SINES(n) (vec4(1.0f, -1.0f, 1.0f, -1.0f) * ROOT(n).z)
#define ADD_TERMS(j, k, sum, difference)               \
    if (2 * j < RADIX) {                               \
        even += sum * ROOT(j * k % RADIX).x;           \
        odd += difference.yxwz * SINES(j * k % RADIX); \
    }
#define PUT_MIRRORED(k)                                                         \
    if (2 * k < RADIX) {                                                        \
        float4 even = x0 + sum1 * ROOT(k).x, odd = difference1.yxwz * SINES(k); \
        ADD_TERMS(2, k, sum2, difference2)                                      \
        ADD_TERMS(3, k, sum3, difference3)                                      \
        PUT_PAIR(k, even + odd)                                                 \
        PUT_PAIR((RADIX - k), even - odd)                                       \
    }
#endif

#undef GET_PAIR
#if FIRST
#define GET_PAIR(leg) read_pair(frame, change, tables, at, PAIR_IN_FRAME(FIRST_PAIR(steady)), leg)
#else
#define GET_PAIR(leg) WORK_PAIR(base, FIRST_PAIR(steady) + leg * STEP)
#endif

#undef PUT_PAIR
#if LAST
#define PUT_PAIR(leg, value) \
    write_pair(target, tables, at, PAIR_IN_FRAME(FIRST_PAIR(steady) + leg * STEP), value);
#else
#define PUT_PAIR(leg, value)                             \
    SET_WORK_PAIR(base, FIRST_PAIR(steady) + leg * STEP, \
                  leg == 0 ? value : pair_times(value, TWIDDLE_FOR(leg)))
#endif

INLINE void PASS(PASS_PARAMETERS) {
#undef TWIDDLE_FOR
#if RADIX == 4 && ITEMS % STEP == 0 && !LAST
    const float4 w1 = TWIDDLE(1, item, 0), w2 = TWIDDLE(2, item, 0), w3 = TWIDDLE(3, item, 0);
#define TWIDDLE_FOR(leg) (leg == 1 ? w1 : leg == 2 ? w2 : w3)
#else
#define TWIDDLE_FOR(leg) TWIDDLE(leg, moving, steady)
#endif
    EACH_TRIP(TILE / (2 * RADIX)) {
        const uint steady = SEPARABLE ? trip / RUN * (RUN * ITEMS) + trip % RUN : 0;
        const uint moving = SEPARABLE ? item * RUN : item + trip * ITEMS;
        const uint base = FIRST_PAIR(moving), at = origin / 2 + PAIR_IN_FRAME(base);
#if RADIX == 2
        const float4 x0 = GET_PAIR(0), x1 = GET_PAIR(1);
        PUT_PAIR(0, x0 + x1)
        PUT_PAIR(1, x0 - x1)
#elif RADIX == 4
        float4 x0 = GET_PAIR(0), x1 = GET_PAIR(1), x2 = GET_PAIR(2), x3 = GET_PAIR(3);
        BUTTERFLY_4(float4, pair_times_minus_i, x0, x1, x2, x3)
        PUT_PAIR(0, x0)
        PUT_PAIR(1, x1)
        PUT_PAIR(2, x2)
        PUT_PAIR(3, x3)
#else
        const float4 x0 = GET_PAIR(0);
        float4 total = x0;
        FOLD(1, sum1, difference1)
        FOLD(2, sum2, difference2)
        FOLD(3, sum3, difference3)
        PUT_PAIR(0, total)
        PUT_MIRRORED(1)
        PUT_MIRRORED(2)
        PUT_MIRRORED(3)
#endif
    }
}
