// A pass of radix 4 on two neighbouring butterflies at once. Every index here counts pairs.

#ifndef GET_PAIR
#define STEP (STRIDE / 2)
#define PAIR_IN_FRAME(index) (IN_FRAME(2 * (index)) / 2)
#define GET_PAIR(leg) \
    (FIRST ? read_pair(input, tables, origin / 2 + PAIR_IN_FRAME(base), PAIR_IN_FRAME(leg * STEP)) \
           : (work + base)[leg * STEP])
#define WRITE_PAIR(leg) \
    write_pair(target, tables, origin / 2 + PAIR_IN_FRAME(base), PAIR_IN_FRAME(leg * STEP), x##leg)
#define TWIDDLE_PAIR(leg) (work + base)[leg * STEP] = pair_times(x##leg, twiddles[(leg - 1) * STEP])
#endif

INLINE void PASS(PASS_PARAMETERS) {
    TRIP_LOOP
    for (uint trip = 0; trip < TRIPS; ++trip) {
        const uint butterfly = item + trip * ITEMS;
        if (TRIPS * ITEMS * 8 > TILE && butterfly >= TILE / 8) continue;
        const uint base = butterfly / STEP * (4 * STEP) + butterfly % STEP;
        float4 x0 = GET_PAIR(0), x1 = GET_PAIR(1), x2 = GET_PAIR(2), x3 = GET_PAIR(3);
        BUTTERFLY_4(float4, pair_times_minus_i, x0, x1, x2, x3)
#if LAST
        WRITE_PAIR(0);
        WRITE_PAIR(1);
        WRITE_PAIR(2);
        WRITE_PAIR(3);
#else
        global const float4* const twiddles = TABLE(float4, TWIDDLES) + butterfly % STEP;
        work[base] = x0;
        TWIDDLE_PAIR(1);
        TWIDDLE_PAIR(2);
        TWIDDLE_PAIR(3);
#endif
    }
}
