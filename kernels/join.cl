// Joins the rows of each partial and puts its bins in natural order, where a bus lies between the
// device and the host. Partial q is rows schedule[partials_at + q] up to the next entry.

kernel void join(global const uint* restrict schedule, global const float* restrict rows,
                 global const uint* restrict places, global float* restrict partials,
                 uint partials_at, uint partial_count, uint length, uint size, uint with_max,
                 uint with_min) {
    const uint index = (uint)get_global_id(0);
    const uint partial = index / size, bin = index % size;
    if (partial >= partial_count) return;

    const uint traces = 1 + with_max + with_min;
    const uint end = schedule[partials_at + partial + 1];
    float sum = 0.0f, most = 0.0f, least = MAXFLOAT;
    for (uint piece = schedule[partials_at + partial]; piece < end; ++piece) {
        global const float* const row = rows + piece * traces * length + places[bin];
        sum += row[0];
        if (with_max) most = max(most, row[length]);
        if (with_min) least = min(least, row[(traces - 1) * length]);
    }
    global float* const result = partials + partial * traces * size + bin;
    result[0] = sum;
    if (with_max) result[size] = most;
    if (with_min) result[(traces - 1) * size] = least;
}
