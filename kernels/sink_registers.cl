// The last stage's sink on a desktop GPU: a work-item keeps the totals of its bins in registers,
// and writes them to the piece's row once. A row holds LENGTH sums, then any maxima, then any
// minima. Only OpenCL C gets this file.

#define OWN_BINS (LAST_TRIPS * LAST_RADIX)

typedef struct {
    float sum[OWN_BINS], most[OWN_BINS], least[OWN_BINS];
} Totals;

typedef Totals* Target;

#define OPEN_PIECE \
    Totals totals; \
    clear_totals(&totals);
#define FRAME_TARGET (&totals)
#define CLOSE_PIECE                                                                                \
    if (frames > 0)                                                                                \
        write_totals(&totals, destination + piece * ((1 + WITH_MAX + WITH_MIN) * LENGTH) + origin, \
                     item);

INLINE void clear_totals(Totals* totals) {
#pragma unroll
    for (uint turn = 0; turn < OWN_BINS; ++turn) {
        totals->sum[turn] = 0.0f;
        totals->most[turn] = 0.0f;
        totals->least[turn] = MAXFLOAT;
    }
}

// Leg by leg, so that neighbouring work-items write neighbouring words.
INLINE void write_totals(const Totals* totals, Output tile, uint item) {
#pragma unroll
    for (uint turn = 0; turn < OWN_BINS; ++turn) {
        const uint butterfly = item + turn / LAST_RADIX * ITEMS;
        const uint at = turn % LAST_RADIX * (TILE / LAST_RADIX) + butterfly;
        if (butterfly < TILE / LAST_RADIX) {
            tile[at] = totals->sum[turn];
            if (WITH_MAX) tile[LENGTH + at] = totals->most[turn];
            if (WITH_MIN) tile[(1 + WITH_MAX) * LENGTH + at] = totals->least[turn];
        }
    }
}

// `turn` counts this work-item's points within the frame.
INLINE void write_point(Target totals, Tables tables, uint at, uint offset, uint turn,
                        float2 value) {
#if WITH_MAX || WITH_MIN
    const float power = value.x * value.x + value.y * value.y;
    totals->sum[turn] += power;
    if (WITH_MAX) totals->most[turn] = max(totals->most[turn], power);
    if (WITH_MIN) totals->least[turn] = min(totals->least[turn], power);
#else
    totals->sum[turn] = value.x * value.x + (value.y * value.y + totals->sum[turn]);
#endif
}
