#include <fmt/format.h>

#include <cmath>

#include "cli/curve_arguments.h"
#include "cli/standard_output.h"
#include "core/endpoint_address.h"
#include "core/errors.h"
#include "core/log.h"
#include "core/units.h"
#include "service/process_exit.h"
#include "views/terminal/feed.h"
#include "views/terminal/live_view.h"
#include "views/terminal/message.h"
#include "views/terminal/terminal.h"

namespace spectrad::cli {
namespace {

struct WatchArguments {
    std::string endpoint = "tcp://127.0.0.1:5555";
    bool json = false, lines = false;
    std::string count;
    std::vector<std::string> topics;
    CurveArguments curve;
};

double count_of(const std::string& text) {
    if (text.empty()) return HUGE_VAL;
    try {
        if (const double count = parse_quantity(text, Quantity::count); count >= 1) return count;
        throw InputError{"it must be at least 1"};
    } catch (const InputError& cause) {
        throw InputError{fmt::format("--count: {}", cause.what())};
    }
}

void print_lines(watch::Feed& feed, bool json, double left) {
    log::RateLimit silence_note, stranger_note;
    while (left > 0) {
        const auto parts = feed.receive(std::chrono::seconds{3});
        if (parts.empty() && silence_note.allow())
            log::warning("nothing is coming from {}; still waiting", feed.endpoint());
        if (const auto news = feed.tend()) log::write(news->level, news->text);
        if (auto message = WireMessage::from(parts)) {
            print(json ? watch::json_line(std::move(*message)) : watch::summary_line(*message));
            --left;
        } else if (!parts.empty() && stranger_note.allow()) {
            log::warning("passing over messages from {} that are not spectrad's", feed.endpoint());
        }
    }
}

/// A count, or topics that leave out every spectrum, ask for messages and not for a picture.
bool wants_a_picture(const WatchArguments& given) {
    return !given.json && !given.lines && given.count.empty() &&
           (given.topics.empty() || std::ranges::any_of(given.topics, watch::admits_spectra));
}

int run_watch(const WatchArguments& given) {
    const double count = count_of(given.count);
    const auto endpoint = checked_endpoint(given.endpoint, EndpointRole::connect);
    exit_on_signals();

    const bool live = wants_a_picture(given) && watch::Terminal::is_at_hand();
    watch::Feed feed{endpoint, given.curve.read(),
                     live ? watch::with_status_and_events(given.topics) : given.topics};
    if (live)
        watch::run_live_view(feed);
    else
        print_lines(feed, given.json, count);
    return 0;
}

}  // namespace

Command watch_command() {
    const auto given = std::make_shared<WatchArguments>();
    return {"watch", "Show a daemon's spectrum and waterfall, or print its messages",
            given->curve.declare_after(
                {{"ENDPOINT", "By default tcp://127.0.0.1:5555", &given->endpoint},
                 {"--lines", "Print a line for each message, even on a terminal", &given->lines},
                 {"--json", "Print each whole message as JSON", &given->json},
                 {"--count", "Print this many messages, and stop", &given->count, "N"},
                 {"--topic", "Take only the topics that start so", &given->topics, "PREFIX"}}),
            [given] { return run_watch(*given); }};
}

}  // namespace spectrad::cli
