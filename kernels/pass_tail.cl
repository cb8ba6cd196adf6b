// The last pass over pairs, of radix 4 or 8. Its legs are neighbours, so the final radix-2 step
// falls within a register; the sink takes it. Outputs are in the order of pass_even.cl's radix 8,
// and 0, 2, 1, 3 for radix 4.

INLINE void PASS(PASS_PARAMETERS) {
    TRIP_LOOP
    for (uint trip = 0; trip < TRIPS; ++trip) {
        const uint butterfly = item + trip * ITEMS;
        if (TRIPS * ITEMS * RADIX > TILE && butterfly >= TILE / RADIX) continue;
        local const float4* const legs = work + butterfly * (RADIX / 2);
        const uint at = origin / 4 + butterfly * (RADIX / 4);
#if RADIX == 4
        const float4 difference = (legs[0] - legs[1]).xywz * (float4)(1.0f, 1.0f, 1.0f, -1.0f);
        write_four(target, tables, at, 0, legs[0] + legs[1], difference);
#else
        float4 x0 = legs[0], x1 = legs[1], x2 = legs[2], x3 = legs[3];
        BUTTERFLY_4(float4, pair_times_minus_i, x0, x1, x2, x3)
        x1 = pair_times(x1, (float4)(1.0f, 0.0f, HALF_ROOT_2, -HALF_ROOT_2));
        write_four(target, tables, at, 0, x0, x1);
        x2 = x2.xywz * (float4)(1.0f, 1.0f, 1.0f, -1.0f);
        x3 = pair_times(x3, (float4)(1.0f, 0.0f, -HALF_ROOT_2, -HALF_ROOT_2));
        write_four(target, tables, at, 1, x2, x3);
#endif
    }
}
