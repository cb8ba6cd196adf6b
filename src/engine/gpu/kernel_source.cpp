#include "engine/gpu/kernel_source.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <numbers>

#include "embedded_kernels.h"

namespace spectrad::gpu {
namespace {

class Text {
public:
    void define(std::string_view name, std::string_view value) {
        // Passes define the same names in turn.
        const auto bare = name.substr(0, name.find('('));
        if (text_.find(fmt::format("#define {} ", name)) != std::string::npos)
            text_ += fmt::format("#undef {}\n", bare);
        text_ += fmt::format("#define {} {}\n", name, value);
    }
    void define(std::string_view name, std::size_t value) { define(name, std::to_string(value)); }
    void add(std::string_view file) { text_ += file; }
    std::string take() { return std::move(text_); }

private:
    std::string text_;
};

/// What a kernel's input and output are made of. The preludes have a way to reach each.
enum class Element { bytes, shorts, points, powers };

Element element_of(SampleFormat format) {
    if (format == SampleFormat::cf32) return Element::points;
    return format == SampleFormat::cs16 ? Element::shorts : Element::bytes;
}

/// All that a prelude must know.
struct Interface {
    Element input, output;
    std::uint32_t group;
    std::uint32_t group_pairs = 0;  ///< Of local memory.
    bool only_pairs = true;
    std::uint32_t near_end = 0;
};

Text begin_program(Api api, const Interface& interface) {
    Text text;
    if (api == Api::gles)
        text.add("#version 310 es\n#extension GL_EXT_shader_implicit_conversions : require\n");
    const auto define = [&](std::string_view name, Element element) {
        text.define(name, static_cast<std::size_t>(element));
    };
    define("BYTES", Element::bytes);
    define("SHORTS", Element::shorts);
    define("POINTS", Element::points);
    define("POWERS", Element::powers);
    define("INPUT", interface.input);
    define("OUTPUT", interface.output);
    text.define("GROUP", interface.group);
    text.define("GROUP_PAIRS", std::max(interface.group_pairs, 1U));
    text.define("STAMP", header_stamp);
    if (api == Api::gles) {
        text.define("ONLY_PAIRS", interface.only_pairs);
        text.define("NEAR_END", interface.near_end);
        text.define("NEAR_FLOATS", std::max(interface.near_end, 4U));
    }
    text.add(api == Api::gles ? kernels::prelude_gles : kernels::prelude_opencl);
    return text;
}

std::string_view file_for(Pass::Kind kind) {
    switch (kind) {
        case Pass::Kind::even: return kernels::pass_even;
        case Pass::Kind::odd: return kernels::pass_odd;
        case Pass::Kind::pairs: return kernels::pass_pairs;
        default: return kernels::pass_tail;
    }
}

/// An expression that folds to (cos, cos, sin, sin) of n turns over `radix`. A table in its place
/// would have to be at program scope, which Midgard's compilers cannot be trusted with.
std::string root_expression(std::uint32_t radix) {
    std::string choices;
    for (std::uint32_t n = 1; n < radix; ++n) {
        const double angle = 2 * std::numbers::pi * n / radix;
        choices +=
            fmt::format("(n) == {0} ? vec4({1:.10f}f, {1:.10f}f, {2:.10f}f, {2:.10f}f) : ", n,
                        std::cos(angle), std::sin(angle));
    }
    return fmt::format("({}vec4(1.0f, 1.0f, 0.0f, 0.0f))", choices);
}

/// Unrolling turns a trip's indices into constants. A desktop needs that to keep its totals in
/// registers. Midgard has registers to spare for it only in the plainest passes over pairs, and
/// fewer under OpenCL, whose addresses are twice as wide.
bool is_unrolled(Api api, const Job& job, const Plan& plan, const Stage& stage, const Pass& pass) {
    if (plan.family == Family::desktop || pass.trips == 1) return true;
    if (plan.stages.size() > 1 || !std::has_single_bit(plan.length)) return false;
    if (&pass == &stage.passes.front())
        return job.hop % 2 == 0 && (job.format != SampleFormat::cf32 || api == Api::gles);
    return pass.kind == Pass::Kind::pairs || trace_count(job) == 1 || api == Api::gles;
}

/// Whether a work-item of the first pass loads four pairs of 8-bit samples at once.
bool reads_runs(Api api, const Job& job, const Plan& plan, const Stage& stage) {
    const Pass& first = stage.passes.front();
    return api == Api::gles && element_of(job.format) == Element::bytes && job.hop % 8 == 0 &&
           first.on_pairs() && first.trips % 4 == 0 && is_unrolled(api, job, plan, stage, first);
}

void add_shape(Text& text, const Plan& plan, const Stage& stage) {
    text.define("DESKTOP", plan.family == Family::desktop);
    text.define("LENGTH", plan.length);
    text.define("ROWS", stage.rows);
    text.define("ROW_STEP", stage.row_step);
    text.define("COLUMNS", stage.columns);
    text.define("ITEMS", stage.items);
    text.define("LANES", stage.lanes);
    text.define("PADDED", stage.padded);
    text.define("WORK_PAIRS", stage.work_pairs());
    text.define("FIRST_FRAMES", header_first_frames);
    text.add(kernels::common);
}

void add_source(Text& text, Api api, const Job& job, const Plan& plan, const Stage& stage,
                const TableLayout& layout) {
    const bool raw = stage.source != Stage::Source::points;
    const bool chirped = stage.source == Stage::Source::chirped;
    text.define("WINDOWED", static_cast<std::size_t>(Stage::Source::windowed));
    text.define("CHIRPED", static_cast<std::size_t>(Stage::Source::chirped));
    text.define("SOURCE", static_cast<std::size_t>(stage.source));
    text.define("OFFSET_BINARY", raw && job.format == SampleFormat::cu8);
    const bool reads_pairs = stage.passes.front().kind == Pass::Kind::pairs && !chirped;
    text.define("PAIRS_ALIGNED", reads_pairs && (!raw || job.hop % 2 == 0));
    text.define("FIRST_RUN", reads_runs(api, job, plan, stage) ? 4 : 1);
    text.define("LEG_PAIRS", stage.rows * stage.row_step / stage.passes.front().radix / 2);
    text.define("WEIGHTS", layout.weights);
    if (chirped) text.define("SIZE", job.size);
    text.define("WITH_OFFSETS", raw && job.with_offsets);
    text.define("WITH_SHIFT", raw && job.with_shift);
    text.define("SAMPLE_BYTES", bytes_per_sample(job.format));
    text.define("MIDDLE", fmt::format("{}.0f", job.size / 2));
    text.add(kernels::source);
}

void add_sink(Text& text, const Job& job, Family family, const Stage& stage,
              const TableLayout& layout) {
    if (stage.sink != Stage::Sink::power) {
        text.define("TWIDDLED", static_cast<std::size_t>(Stage::Sink::twiddled));
        text.define("SINK", static_cast<std::size_t>(stage.sink));
        text.define("FACTORS", layout.factors);
        text.define("BINS", layout.bins);
        return text.add(kernels::sink_points);
    }
    text.define("WITH_MAX", job.with_max);
    text.define("WITH_MIN", job.with_min);
    if (family == Family::midgard) return text.add(kernels::sink_rows);
    text.define("LAST_RADIX", stage.passes.back().radix);
    text.define("LAST_TRIPS", stage.passes.back().trips);
    text.add(kernels::sink_registers);
}

void add_passes(Text& text, Api api, const Job& job, const Plan& plan, const Stage& stage,
                const TableLayout& layout) {
    std::string calls;
    for (std::size_t index = 0; index < stage.passes.size(); ++index) {
        const Pass& pass = stage.passes[index];
        const auto name = fmt::format("pass_{}", index);
        text.define("PASS", name);
        text.define("RADIX", pass.radix);
        text.define("STRIDE", pass.stride);
        text.define("TRIPS", pass.trips);
        const bool unrolled = is_unrolled(api, job, plan, stage, pass);
        text.define("UNROLLED", unrolled);
        text.define("UNROLL_HINT", unrolled ? "UNROLL" : "");
        text.define("FIRST", index == 0);
        text.define("LAST", index + 1 == stage.passes.size());
        text.define("TWIDDLES", layout.twiddles[index]);
        if (pass.radix % 2 == 1) text.define("ROOT(n)", root_expression(pass.radix));
        text.add(file_for(pass.kind));
        calls += fmt::format(" X({}, {})", index, name);
    }
    text.define("EACH_PASS(X)", calls);
}

}  // namespace

std::string stage_source(Api api, const Job& job, const Plan& plan, const Stage& stage) {
    const TableLayout layout = table_layout(job, plan, stage);
    const bool raw = stage.source != Stage::Source::points;
    Text text = begin_program(
        api, {raw ? element_of(job.format) : Element::points,
              stage.sink == Stage::Sink::power ? Element::powers : Element::points, stage.group(),
              stage.work_pairs() * stage.lanes, stage.only_pairs(), layout.near_end});
    add_shape(text, plan, stage);
    add_source(text, api, job, plan, stage, layout);
    add_sink(text, job, plan.family, stage, layout);
    add_passes(text, api, job, plan, stage, layout);
    text.add(kernels::stage);
    return text.take();
}

std::string join_source(Api api, const Job& job, const Plan& plan, std::uint32_t group) {
    Text text = begin_program(api, {Element::powers, Element::powers, group});
    text.define("SIZE", job.size);
    text.define("LENGTH", plan.length);
    text.define("WIDTH", join_width(plan));
    text.define("WITH_MAX", job.with_max);
    text.define("WITH_MIN", job.with_min);
    text.add(kernels::join);
    return text.take();
}

}  // namespace spectrad::gpu
