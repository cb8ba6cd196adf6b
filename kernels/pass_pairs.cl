// A pass of radix 4 on two neighbouring butterflies at once. Every index here counts pairs.

#ifndef STEP
#define STEP (STRIDE / 2)
#define FIRST_PAIR(butterfly) ((butterfly) / STEP * (4 * STEP) + (butterfly) % STEP)
#define PAIR_IN_FRAME(index) (IN_FRAME(2 * (index)) / 2)

// With a power of two, the work-item's and the trip's parts of an index never carry into each
// other, and the trip's part is a constant once the loop is unrolled.
#define SEPARABLE (UNROLLED && (STEP & (STEP - 1)) == 0)
#define SAME_TWIDDLES (ITEMS % STEP == 0)

#define LEG_OFFSET(leg) (FIRST_PAIR(fixed) + leg * STEP)
#define WORK_PAIR(leg) ELEMENT(local, float4, work, base, LEG_OFFSET(leg))
#define READ_PAIR(leg) read_pair(input, tables, at, PAIR_IN_FRAME(LEG_OFFSET(leg)))
#define WRITE_PAIR(leg) write_pair(target, tables, at, PAIR_IN_FRAME(LEG_OFFSET(leg)), x##leg)
#define TWIDDLE(leg, varying, fixed) \
    TABLE(float4, TWIDDLES, varying % STEP, fixed % STEP + (leg - 1) * STEP)
#endif

INLINE void PASS(PASS_PARAMETERS) {
#undef TWIDDLE_FOR
#if SAME_TWIDDLES && !LAST
    const float4 w1 = TWIDDLE(1, item, 0), w2 = TWIDDLE(2, item, 0), w3 = TWIDDLE(3, item, 0);
#define TWIDDLE_FOR(leg) w##leg
#else
#define TWIDDLE_FOR(leg) TWIDDLE(leg, varying, fixed)
#endif
    EACH_TRIP(TILE / 8) {
        const uint fixed = SEPARABLE ? trip * ITEMS : 0;
        const uint varying = SEPARABLE ? item : item + trip * ITEMS;
        const uint base = FIRST_PAIR(varying), at = origin / 2 + PAIR_IN_FRAME(base);
#if FIRST
        float4 x0 = READ_PAIR(0), x1 = READ_PAIR(1), x2 = READ_PAIR(2), x3 = READ_PAIR(3);
#else
        float4 x0 = WORK_PAIR(0), x1 = WORK_PAIR(1), x2 = WORK_PAIR(2), x3 = WORK_PAIR(3);
#endif
        BUTTERFLY_4(float4, pair_times_minus_i, x0, x1, x2, x3)
#if LAST
        WRITE_PAIR(0);
        WRITE_PAIR(1);
        WRITE_PAIR(2);
        WRITE_PAIR(3);
#else
        WORK_PAIR(0) = x0;
        WORK_PAIR(1) = pair_times(x1, TWIDDLE_FOR(1));
        WORK_PAIR(2) = pair_times(x2, TWIDDLE_FOR(2));
        WORK_PAIR(3) = pair_times(x3, TWIDDLE_FOR(3));
#endif
    }
}
