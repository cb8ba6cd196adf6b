// A pass of radix 3, 5, 7, 11 or 13 on single points.
//
// Legs j and RADIX - j enter as one float4, their sum beside their difference, and one vector
// product with ROOT(j k) = (cos, cos, sin, sin) then serves outputs k and RADIX - k. Radix 13 thus
// holds its inputs in seven registers.

#ifndef EACH_FOLD
#define EACH_FOLD(X) X(1, fold1) X(2, fold2) X(3, fold3) X(4, fold4) X(5, fold5) X(6, fold6)
#define LOAD_FOLD(j, fold)                                            \
    float4 fold = vec4(0.0f, 0.0f, 0.0f, 0.0f);                       \
    if (2 * j < RADIX) {                                              \
        const float2 low = GET_POINT(j), high = GET_POINT(RADIX - j); \
        fold = low.xyxy + high.xyxy * vec4(1.0f, 1.0f, -1.0f, -1.0f); \
        total += fold.xy;                                             \
    }
#define ADD_TERM(j, fold, k) \
    if (2 * j < RADIX) terms += fold * ROOT(j * k % RADIX)
#define STORE_FOLD(k, unused)                                             \
    if (2 * k < RADIX) {                                                  \
        float4 terms = fold1 * ROOT(k);                                   \
        ADD_TERM(2, fold2, k);                                            \
        ADD_TERM(3, fold3, k);                                            \
        ADD_TERM(4, fold4, k);                                            \
        ADD_TERM(5, fold5, k);                                            \
        ADD_TERM(6, fold6, k);                                            \
        const float2 even = x0 + terms.xy, odd = times_minus_i(terms.zw); \
        PUT_POINT(k, even + odd)                                          \
        PUT_POINT(RADIX - k, even - odd)                                  \
    }
#endif

INLINE void PASS(PASS_PARAMETERS) {
    EACH_TRIP(TILE / RADIX) {
        const uint butterfly = item + trip * ITEMS;
        const uint base = FIRST_LEG(butterfly);
        const float2 x0 = GET_POINT(0);
        float2 total = x0;
        EACH_FOLD(LOAD_FOLD)
        PUT_POINT(0, total)
        EACH_FOLD(STORE_FOLD)
    }
}
