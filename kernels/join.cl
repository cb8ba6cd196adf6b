// The last kernel of a batch. It joins the rows of each partial, and puts its bins in natural
// order. Partial q is rows header[partials_at + q] up to the next entry.
//
// A kernel driver may end a job that it finds too slow, and tell nobody. So each group here ends by
// writing the batch's stamp behind the results, but only if its share of the stages' groups wrote
// theirs. The host uses nothing unless every stamp is there.

#define TRACES (1 + WITH_MAX + WITH_MIN)

#if WIDTH == 4
#define Powers float4
#define ROW(trace) INPUT_VECTOR(row, at, (trace) * (LENGTH / 4))
#else
#define Powers float
#define ROW(trace) INPUT_ONE(row, at, (trace)*LENGTH)
#endif

// Bluestein's transform is longer than the spectrum.
#define PUT_BIN(bin, lane)                                                             \
    if (LENGTH == SIZE || bin < SIZE) {                                                \
        OUTPUT_ONE(result, bin, 0) = lane(sum);                                        \
        if (WITH_MAX == 1) OUTPUT_ONE(result, bin, SIZE) = lane(most);                 \
        if (WITH_MIN == 1) OUTPUT_ONE(result, bin, (TRACES - 1) * SIZE) = lane(least); \
    }
#define WHOLE(powers) powers
#define LANE_X(powers) powers.x
#define LANE_Y(powers) powers.y
#define LANE_Z(powers) powers.z
#define LANE_W(powers) powers.w

INLINE void join(Input first, uint count, Output result, Tables tables, uint at) {
    Input row = first;
    Powers sum = ROW(0), most = ROW(WITH_MAX), least = ROW(TRACES - 1);
    for (uint piece = 1; piece < count; ++piece) {
        row += TRACES * LENGTH;
        sum += ROW(0);
        if (WITH_MAX == 1) most = max(most, ROW(1));
        if (WITH_MIN == 1) least = min(least, ROW(TRACES - 1));
    }
#if WIDTH == 4
    const uint4 bins = TABLE_UINT4(0, at, 0);
    PUT_BIN(bins.x, LANE_X)
    PUT_BIN(bins.y, LANE_Y)
    PUT_BIN(bins.z, LANE_Z)
    PUT_BIN(bins.w, LANE_W)
#else
    const uint bin = TABLE_UINT(0, at, 0);
    PUT_BIN(bin, WHOLE)
#endif
}

KERNEL(first_group, groups, partials_at, partials, stamps_at, stamps_end, rows, unused) {
    const uint group = first_group + GROUP_ID;
    const uint index = group * GROUP + LOCAL_ID;
    const uint partial = index / (LENGTH / WIDTH);
    if (partial < partials) {
        // A driver may run this though the header never reached the device.
        const uint first_row = min(header[partials_at + partial], rows - 1);
        const uint end_row = clamp(header[partials_at + partial + 1], first_row, rows);
        join(source + first_row * (TRACES * LENGTH), end_row - first_row,
             destination + partial * (TRACES * SIZE), tables, index % (LENGTH / WIDTH));
    }

    GLOBAL_BARRIER
    if (LOCAL_ID == 0) {
        const uint wanted = header[STAMP];
        uint stamp = wanted;
        for (uint at = stamps_at + group; at < stamps_end; at += groups)
            if (header[at] != wanted) stamp = 0;
        OUTPUT_WORD(partials * (TRACES * SIZE) + group) = stamp;
    }
}
