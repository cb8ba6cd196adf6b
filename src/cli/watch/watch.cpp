#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>
#include <zmq_addon.hpp>

#include "cli/curve_arguments.h"
#include "cli/standard_output.h"
#include "core/errors.h"
#include "core/log.h"
#include "core/text.h"
#include "core/units.h"
#include "outputs/endpoint_address.h"
#include "outputs/zmq_context.h"
#include "outputs/zmq_dialer.h"
#include "service/process_exit.h"

namespace spectrad::cli {
namespace {

using Json = nlohmann::ordered_json;
using Parts = std::vector<zmq::message_t>;

struct WatchArguments {
    std::string endpoint = "tcp://127.0.0.1:5555";
    bool json = false;
    std::string count;
    std::vector<std::string> topics;
    CurveArguments curve;
};

struct Message {
    std::string topic;
    Json header;
    std::optional<std::vector<float>> values;  ///< A spectrum's.
};

/// None for anything that is not one of spectrad's messages.
std::optional<Message> decode(const Parts& parts) {
    constexpr std::size_t longest_header = 1 << 20;
    if (parts.size() != 3 || parts[1].size() > longest_header ||
        parts[2].size() % sizeof(float) != 0)
        return std::nullopt;
    bool too_deep = false;
    const auto limit_depth = [&](int depth, Json::parse_event_t, Json&) {
        too_deep = too_deep || depth > 32;
        return !too_deep;
    };
    Message message{printable(parts[0].to_string_view()),
                    Json::parse(parts[1].to_string_view(), limit_depth, false)};
    if (too_deep || !message.header.is_object()) return std::nullopt;
    if (message.topic.starts_with("spectrum/")) {
        if (parts[2].empty()) return std::nullopt;
        message.values.emplace(parts[2].size() / sizeof(float));
        std::memcpy(message.values->data(), parts[2].data(), parts[2].size());
    }
    return message;
}

std::string json_line(Message message) {
    message.header["topic"] = message.topic;
    auto line = message.header.dump();
    if (!message.values) return line + '\n';
    // Written by hand, since the library would give each float the 17 digits of a double.
    line.back() = ',';
    line += R"("values":[)";
    for (const float value : *message.values)
        line += std::isfinite(value) ? fmt::format("{},", value) : "null,";
    line.back() = ']';
    return line + "}\n";
}

std::string summary_line(const Message& message) {
    const auto field = [&](const char* key) {
        const auto found = message.header.find(key);
        if (found == message.header.end()) return std::string{"?"};
        return printable(found->is_string() ? found->get<std::string>() : found->dump());
    };
    const auto number = [&](const char* key) {
        const auto found = message.header.find(key);
        return found != message.header.end() && found->is_number() ? found->get<double>() : 0;
    };
    if (message.values) {
        const auto peak = std::ranges::max_element(*message.values);
        const auto bin = static_cast<double>(peak - message.values->begin());
        return fmt::format("{} #{}: peak {:.1f} {} at {}\n", message.topic, field("sequence"),
                           *peak, field("unit"),
                           format_si(number("start_hz") + bin * number("step_hz"), "Hz"));
    }
    if (message.topic.starts_with("status/"))
        return fmt::format("{} {} on {}, load {:.1f}%, {} samples lost\n", message.topic,
                           field("state"), field("backend"), 100 * number("load"),
                           field("samples_lost"));
    return fmt::format("{} {}\n", message.topic, field("kind"));
}

double count_of(const std::string& text) {
    if (text.empty()) return HUGE_VAL;
    try {
        if (const double count = parse_quantity(text, Quantity::count); count >= 1) return count;
        throw InputError{"it must be at least 1"};
    } catch (const InputError& cause) {
        throw InputError{fmt::format("--count: {}", cause.what())};
    }
}

int watch(const WatchArguments& given) {
    double left = count_of(given.count);
    const auto endpoint = checked_endpoint(given.endpoint, EndpointRole::connect);
    exit_on_signals();

    ZmqContext context;
    auto socket = context.make_socket(zmq::socket_type::sub, given.curve.read());
    socket.set(zmq::sockopt::linger, 0);
    socket.set(zmq::sockopt::rcvtimeo, 3000);
    socket.set(zmq::sockopt::rcvhwm, 64);
    socket.set(zmq::sockopt::ipv6, endpoint.starts_with("tcp://["));
    if (given.topics.empty()) socket.set(zmq::sockopt::subscribe, "");
    for (const auto& topic : given.topics) socket.set(zmq::sockopt::subscribe, topic);
    ZmqDialer dialer{context.get(), socket, endpoint};

    log::RateLimit silence_note, stranger_note;
    while (left > 0) {
        Parts parts;
        try {
            if (!zmq::recv_multipart(socket, std::back_inserter(parts)) && silence_note.allow())
                log::warning("nothing is coming from {}; still waiting", endpoint);
        } catch (const zmq::error_t& error) {
            if (error.num() != EINTR) throw;  // Ctrl-Z and fg interrupt the wait.
        }
        if (const auto news = dialer.tend()) log::write(news->level, news->text);
        if (auto message = decode(parts)) {
            print(given.json ? json_line(std::move(*message)) : summary_line(*message));
            --left;
        } else if (!parts.empty() && stranger_note.allow()) {
            log::warning("passing over messages from {} that are not spectrad's", endpoint);
        }
    }
    return 0;
}

}  // namespace

Command watch_command() {
    const auto given = std::make_shared<WatchArguments>();
    return {"watch", "Subscribe to a daemon, and print a line for each message",
            given->curve.declare_after(
                {{"ENDPOINT", "By default tcp://127.0.0.1:5555", &given->endpoint},
                 {"--json", "Print each whole message as JSON", &given->json},
                 {"--count", "Stop after this many messages", &given->count, "N"},
                 {"--topic", "Take only the topics that start so", &given->topics, "PREFIX"}}),
            [given] { return watch(*given); }};
}

}  // namespace spectrad::cli
