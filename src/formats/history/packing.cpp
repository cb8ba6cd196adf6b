#include "formats/history/packing.h"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "formats/history/sqlite.h"

namespace spectrad::history {
namespace {

constexpr float farthest_db = 1000;
constexpr int most_halvings = 10;
constexpr std::size_t peak_plane = trace_names.size();

constexpr std::uint64_t folded(std::int64_t value) {
    return static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63);
}

constexpr std::uint64_t unfolded(std::uint64_t value) { return value >> 1 ^ -(value & 1); }

constexpr std::size_t longest_count = 10;

/// Returns its end.
char* put_count(std::uint64_t value, char* at) {
    for (; value >= 0x80; value >>= 7) *at++ = static_cast<char>(value | 0x80);
    *at++ = static_cast<char>(value);
    return at;
}

class Encoder {
public:
    void count(std::uint64_t value) {
        std::array<char, longest_count> room;
        bytes.append(room.data(), put_count(value, room.data()));
    }
    void real(double value) { count(std::bit_cast<std::uint64_t>(value)); }
    void text(std::string_view value) {
        count(value.size());
        bytes += value;
    }

    std::string bytes;
};

class Decoder {
public:
    explicit Decoder(std::string_view bytes) : rest_{bytes} {}

    bool at_end() const { return rest_.empty(); }
    std::uint64_t count() {
        std::uint64_t value = 0;
        for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
            const auto byte = static_cast<std::uint8_t>(rest_.front());
            rest_.remove_prefix(1);
            value |= std::uint64_t{byte & 0x7fU} << shift;
            if (byte < 0x80) return value;
        }
        throw nonsense();
    }
    std::size_t count(std::size_t least, std::size_t most) {
        const auto value = count();
        if (value < least || value > most) throw nonsense();
        return static_cast<std::size_t>(value);
    }
    /// Of things that are yet to come, and take at least a byte each.
    std::size_t length(std::size_t least) { return count(least, rest_.size() - !rest_.empty()); }
    double real(double least) {
        const auto value = std::bit_cast<double>(count());
        if (!(value >= least && value <= 1e15)) throw nonsense();
        return value;
    }
    std::string_view text() {
        const auto size = count();
        if (size > rest_.size()) throw nonsense();
        const auto value = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return value;
    }

    static Damaged nonsense() { return Damaged{"a block of spectra makes no sense"}; }

private:
    std::string_view rest_;
};

void encode(const Layout& layout, Encoder& out) {
    out.count(layout.bands.size());
    for (const auto& band : layout.bands) {
        out.real(band.start_hz);
        out.real(band.step_hz);
        out.count(band.bins);
    }
    out.count(layout.traces.size());
    for (const auto trace : layout.traces) out.count(static_cast<std::size_t>(trace));
    for (const auto* text : {&layout.unit, &layout.window, &layout.calibration}) out.text(*text);
    out.count(!layout.gain ? 0 : layout.gain->automatic ? 1 : 2);
    const double gain_db = layout.gain.value_or(Gain{}).db;
    for (const double value :
         {gain_db, layout.rbw_hz, layout.frame_s, layout.period_s, layout.precision_db})
        out.real(value);
    out.count(layout.swept);
}

Layout decode_layout(Decoder& in) {
    constexpr double any = -1e15, tiny = 1e-15;
    Layout layout;
    std::uint64_t bins = 0;
    for (auto left = in.length(1); left > 0; --left) {
        layout.bands.push_back(
            {in.real(any), in.real(tiny), static_cast<std::uint32_t>(in.length(1))});
        if ((bins += layout.bands.back().bins) > INT32_MAX) throw Decoder::nonsense();
    }
    layout.traces.resize(in.count(1, trace_names.size()));
    for (auto& trace : layout.traces) trace = trace_names[in.count(0, peak_plane - 1)].value;
    for (auto* text : {&layout.unit, &layout.window, &layout.calibration}) *text = in.text();
    const auto gain = in.count(0, 2);
    if (const double db = in.real(any); gain > 0) layout.gain = {gain == 1, db};
    for (auto* value : {&layout.rbw_hz, &layout.frame_s, &layout.period_s, &layout.precision_db})
        *value = in.real(tiny);
    if (layout.precision_db > 100) throw Decoder::nonsense();
    layout.swept = in.count(0, 1);
    return layout;
}

/// Calls `use` with the index and the step of each plane that the row has.
///
/// A recorded level is off by up to half a step, and extremes add nothing to that. A mean is
/// rounded again at each level, so its step halves each time: the errors add up to under one step.
void for_planes(const Row& row, int level, const auto& use) {
    const double step_db = row.layout->precision_db;
    for (const auto trace : row.layout->traces) {
        const bool joined_mean = trace == Trace::mean && row.recorded > 1;
        use(static_cast<std::size_t>(trace),
            joined_mean ? std::ldexp(step_db, -std::min(level, most_halvings)) : step_db);
        if (joined_mean) use(peak_plane, step_db);
    }
}

/// What a level is expected to be: a running mean of about 2^`memory` levels before it. With no
/// memory that is its neighbour, which suits a smooth spectrum; noise is nearer to a mean.
class Forecast {
public:
    Forecast(int memory, std::int64_t first) : memory_{memory}, sum_{first * (1 << memory)} {}

    std::int64_t next() const { return sum_ >> memory_; }
    void missed_by(std::int64_t miss) { sum_ += miss; }

private:
    int memory_;
    std::int64_t sum_;
};

constexpr int longest_memory = 3;

void for_misses(std::span<const std::int32_t> steps, int memory, const auto& use) {
    Forecast forecast{memory, steps.front()};
    for (const auto level : steps.subspan(1)) {
        const auto miss = level - forecast.next();
        forecast.missed_by(miss);
        use(folded(miss));
    }
}

void encode_levels(std::span<const float> levels, double step_db, Encoder& out) {
    std::vector<std::int32_t> steps(levels.size());
    std::ranges::transform(levels, steps.begin(), [per_db = 1 / step_db](float level) {
        return std::lrint(std::clamp(level, -farthest_db, farthest_db) * per_db);
    });
    const auto bits_with = [&](int memory) {
        std::uint64_t bits = 0;
        for_misses(steps, memory, [&](std::uint64_t miss) { bits += std::bit_width(miss); });
        return bits;
    };
    const int memory = bits_with(longest_memory) < bits_with(0) ? longest_memory : 0;
    out.count(memory);
    out.count(folded(steps.front()));
    std::array<char, 4096> room;
    char* end = room.data();
    for_misses(steps, memory, [&](std::uint64_t miss) {
        end = put_count(miss, end);
        if (end > &room.back() - longest_count)
            out.bytes.append(room.data(), std::exchange(end, room.data()));
    });
    out.bytes.append(room.data(), end);
}

void decode_levels(Decoder& in, double step_db, std::span<float> levels) {
    // Whatever a damaged block holds, no sum of these overflows.
    const auto take = [&] { return static_cast<std::int32_t>(unfolded(in.count())); };
    const auto memory = static_cast<int>(in.count(0, longest_memory));
    const auto first = take();
    Forecast forecast{memory, first};
    levels.front() = static_cast<float>(first * step_db);
    for (auto& level : levels.subspan(1)) {
        const auto miss = take();
        level = static_cast<float>(static_cast<std::int32_t>(forecast.next() + miss) * step_db);
        forecast.missed_by(miss);
    }
}

/// Noise has no repeats to find, and a search for them is slower and packs worse.
std::string deflated(std::string& plain) {
    z_stream stream{};
    if (deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS, 8, Z_RLE) != Z_OK) throw std::bad_alloc{};
    const std::unique_ptr<z_stream, int (*)(z_stream*)> ender{&stream, deflateEnd};
    std::string packed(deflateBound(&stream, plain.size()), '\0');
    stream.next_in = reinterpret_cast<Bytef*>(plain.data());
    stream.avail_in = static_cast<uInt>(plain.size());
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = static_cast<uInt>(packed.size());
    if (deflate(&stream, Z_FINISH) != Z_STREAM_END) throw std::logic_error{"zlib found no room"};
    packed.resize(stream.total_out);
    return packed;
}

std::string inflated(const Packed& packed) {
    constexpr std::int64_t zlibs_best_ratio = 1032;
    if (packed.plain_bytes <= 0 || packed.plain_bytes > INT32_MAX ||
        packed.plain_bytes > zlibs_best_ratio * std::ssize(packed.bytes))
        throw Decoder::nonsense();
    std::string plain(static_cast<std::size_t>(packed.plain_bytes), '\0');
    uLongf size = plain.size();
    const int code =
        uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
                   reinterpret_cast<const Bytef*>(packed.bytes.data()), packed.bytes.size());
    if (code == Z_MEM_ERROR) throw std::bad_alloc{};
    if (code != Z_OK || size != plain.size()) throw Damaged{"a block of spectra fails its check"};
    return plain;
}

}  // namespace

Packed pack(std::span<const Row* const> rows, int level) {
    Encoder out, levels;
    const Row* last = nullptr;
    for (const auto* row : rows) {
        const bool new_layout = !last || *last->layout != *row->layout;
        out.count(new_layout);
        if (new_layout) encode(*row->layout, out);
        const auto observed_ns = std::llround(row->observed_s * 1e9);
        const auto span_ns = row->time.to_ns - row->time.from_ns;
        out.count(folded(row->time.from_ns - (last ? last->time.to_ns : 0)));
        out.count(span_ns);
        out.count(folded(span_ns - observed_ns));
        out.count(row->frames);
        out.count(row->recorded);
        levels.bytes.clear();
        for_planes(*row, level, [&](std::size_t plane, double step_db) {
            encode_levels(row->planes[plane], step_db, levels);
        });
        out.text(levels.bytes);
        last = row;
    }
    return {std::ssize(out.bytes), deflated(out.bytes)};
}

bool Unpacker::unpack(const Packed& packed, int level, TimeSpan time,
                      const std::function<bool(const Row&)>& visit) {
    const auto plain = inflated(packed);
    Decoder in{plain};
    row_.layout.reset();
    for (std::uint64_t clock_ns = 0; !in.at_end();) {
        if (in.count(0, 1) == 1) row_.layout = shared(decode_layout(in));
        row_.time.from_ns = static_cast<std::int64_t>(clock_ns += unfolded(in.count()));
        const auto span_ns = in.count();
        row_.time.to_ns = static_cast<std::int64_t>(clock_ns += span_ns);
        row_.observed_s = static_cast<double>(span_ns - unfolded(in.count())) / 1e9;
        row_.frames = in.count();
        row_.recorded = in.count();
        const auto bytes = in.text();
        if (!row_.layout || row_.layout->bins() > bytes.size() || row_.frames == 0 ||
            span_ns > INT64_MAX || row_.time.to_ns < row_.time.from_ns)
            throw Decoder::nonsense();
        if (!row_.time.overlaps(time)) continue;

        Decoder levels{bytes};
        for (auto& plane : row_.planes) plane.clear();
        for_planes(row_, level, [&](std::size_t plane, double step_db) {
            row_.planes[plane].resize(row_.layout->bins());
            decode_levels(levels, step_db, row_.planes[plane]);
        });
        if (!visit(row_)) return false;
    }
    return true;
}

std::shared_ptr<const Layout> Unpacker::shared(Layout layout) {
    for (const auto& known : known_)
        if (*known == layout) return known;
    constexpr std::size_t most_idle = 64;
    if (known_.size() % most_idle == 0)
        std::erase_if(known_, [](const auto& known) { return known.use_count() == 1; });
    return known_.emplace_front(std::make_shared<const Layout>(std::move(layout)));
}

}  // namespace spectrad::history
