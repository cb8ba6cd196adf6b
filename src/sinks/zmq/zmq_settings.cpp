#include "sinks/zmq/zmq_settings.h"

#include <algorithm>

#include "sinks/zmq/curve_settings.h"

namespace spectrad {
namespace {

void refuse_keys(const config::Section& section, std::initializer_list<std::string_view> keys,
                 std::string_view why) {
    for (const auto key : keys)
        if (const auto value = section.find(key)) throw value->error(why);
}

std::optional<std::uint32_t> count_if_set(const config::Section& section, std::string_view key,
                                          double most) {
    const auto value = section.find(key);
    if (!value) return std::nullopt;
    return static_cast<std::uint32_t>(value->quantity(Quantity::count, 1, most));
}

ZmqContent read_content(const config::Section& section, const OutputContext& context) {
    constexpr std::array dtypes{Named<bool>{"f32", false}, Named<bool>{"u8", true}};
    constexpr double day_s = 86'400;
    ZmqContent content;
    if (const auto framing = section.find("framing"))
        content.framing = framing->choice_in(framing_names);

    if (content.framing == Framing::raw)
        content.only_trace = context.trace_in(section);
    else
        refuse_keys(section, {"trace"},
                    content.framing == Framing::json
                        ? "is only for 'framing: raw'; other subscribers choose by topic"
                        : "is only for 'framing: raw'");
    if (content.framing == Framing::iq)
        refuse_keys(section, {"interval", "bins", "dtype"},
                    "shapes spectra, but 'framing: iq' sends samples; for fewer, take a zoom");
    else
        refuse_keys(section, {"pass_tags"}, "is only for 'framing: iq'");

    content.pass_tags = section.flag("pass_tags");
    if (const auto interval = section.find("interval"))
        content.interval_s = interval->quantity(Quantity::duration, 1e-3, day_s);
    content.most_bins = count_if_set(section, "bins", 1 << 24);
    if (const auto dtype = section.find("dtype")) {
        content.in_bytes = dtype->choice_in(dtypes);
        if (content.in_bytes && content.framing == Framing::raw)
            throw dtype->error(
                "cannot be u8 with 'framing: raw', which has no header for the scale");
    }
    return content;
}

}  // namespace

ZmqOutputSettings read_zmq_settings(const config::Section& section, const OutputContext& context) {
    const auto bind = section.find("bind"), connect = section.find("connect");
    if (!bind && !connect) throw section.origin().error("a zmq output needs 'bind' or 'connect'");
    const auto& address = bind ? *bind : *connect;
    const auto& text = address.text();
    const auto role = bind ? EndpointRole::bind : EndpointRole::connect;
    return {.role = role,
            .address = address.origin().blamed_for([&] { return checked_endpoint(text, role); }),
            .lossless = section.flag("lossless"),
            .may_set_pace = !section.find("lossless"),
            .curve = config::read_curve(section, role, context.folder),
            .queue = count_if_set(section, "queue", 100'000),
            .content = read_content(section, context)};
}

std::size_t EndpointNeed::queue_length() const {
    if (settings.queue) return *settings.queue;
    // A lossless queue drops nothing, so it need only be long enough to keep the link busy.
    if (settings.lossless) return std::max<std::size_t>(4, (1 << 20) / largest_message());
    // ZeroMQ frees a queue by halves, so it takes twice a result to be sure of room for one.
    const auto for_large = std::max(most_queue_bytes / largest_payload, 2 * messages_at_once);
    return std::max(std::min<std::size_t>(for_large, 16), usual_queue_bytes / largest_message());
}

}  // namespace spectrad
