#include "service/web/audience.h"

#include <algorithm>
#include <deque>

#include "core/errors.h"

namespace spectrad::web {
namespace {

using Kind = WebSocket::Kind;

constexpr unsigned ticks_a_second = 30, ticks_between_signals = 10;
constexpr std::chrono::microseconds tick_period{1'000'000 / ticks_a_second};
constexpr std::size_t held_frames_budget = 32 << 20;
constexpr std::size_t most_recent_frames = 16, recent_frames_budget = 1 << 20;

WebSocket::Message shared(std::string text) {
    return std::make_shared<const std::string>(std::move(text));
}

}  // namespace

/// One trace of one run, which is gathered for as long as some viewer holds this.
struct Audience::Channel {
    Channel(std::shared_ptr<Feed> from, Trace which) : feed{std::move(from)}, trace{which} {
        feed->gatherer(trace).start();
    }
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    ~Channel() { feed->gatherer(trace).stop(); }

    void keep(Frame frame) {
        for (auto& band : frame.bands) band.summarise();
        const auto room =
            std::min(most_recent_frames, recent_frames_budget / bytes_of(frame.bands));
        recent.push_back(std::make_shared<const Frame>(std::move(frame)));
        while (recent.size() > std::max<std::size_t>(room, 1)) recent.pop_front();
    }

    const std::shared_ptr<Feed> feed;
    const Trace trace;
    /// A zoom is answered from the last, since the next sweep may be a minute away. The others are
    /// for a viewer whose pause crosses newer rows on their way.
    std::deque<std::shared_ptr<const Frame>> recent;
};

struct Audience::Viewer {
    void send_row(const Frame& frame) {
        socket->send(Kind::binary,
                     shared(row_message(channel->feed->identity, view.trace, frame, view.window)));
    }

    std::optional<WebSocket> socket;
    View view;
    std::shared_ptr<Channel> channel;
    std::shared_ptr<const Frame> held;  ///< What it has paused on.
    bool needs_still = false;           ///< Its view has changed, or it has missed the last row.
    std::uint64_t signals_edition = 0;
};

Audience::Audience(EventLoop& loop, const Feeds& feeds, std::function<DaemonReport()> report)
    : loop_{loop}, feeds_{feeds}, report_{std::move(report)}, ticker_{loop} {}

Audience::~Audience() = default;

void Audience::admit(const FileDescriptor& client, const HttpRequest& request) {
    std::list<Viewer> newcomer(1);  // Joins the others only once nothing can throw.
    auto& viewer = newcomer.front();
    viewer.socket.emplace(
        loop_, client, request,
        WebSocket::Handlers{[this, &viewer](std::string_view text) { on_request(viewer, text); },
                            [this, &viewer] { remove(viewer); }});
    viewer.socket->send(Kind::text, shared(status_message(report_(), feeds_)));
    if (viewers_.empty()) ticker_.start(tick_period, [this] { tick(); });
    viewers_.splice(viewers_.end(), newcomer);
}

void Audience::dismiss_all() {
    viewers_.clear();
    ticker_.cancel();
}

void Audience::remove(const Viewer& viewer) {
    viewers_.remove_if([&](const Viewer& other) { return &other == &viewer; });
    if (viewers_.empty()) ticker_.cancel();
}

void Audience::on_request(Viewer& viewer, std::string_view text) {
    const auto paused_before = viewer.view.paused_on;
    try {
        viewer.view = parse_view(text);
    } catch (const InputError& error) {
        return viewer.socket->refuse(error.what());
    }
    tune(viewer);
    if (viewer.view.paused_on != paused_before) hold_frame(viewer);
    viewer.needs_still = true;
}

/// Beyond the budget, a paused viewer that zooms in magnifies what it already has.
void Audience::hold_frame(Viewer& viewer) {
    viewer.held.reset();
    if (!viewer.channel) return;
    std::size_t bytes = 0;
    for (const auto& other : viewers_) bytes += other.held ? bytes_of(other.held->bands) : 0;
    for (const auto& frame : viewer.channel->recent)
        if (frame->sequence == viewer.view.paused_on &&
            bytes + bytes_of(frame->bands) <= held_frames_budget)
            viewer.held = frame;
}

/// Follows the viewer's choice, and its pipeline from one run to the next.
void Audience::tune(Viewer& viewer) {
    const auto feed = feeds_.find(viewer.view.pipeline);
    const auto serves = [&](const std::shared_ptr<Channel>& channel) {
        return channel && channel->feed == feed && channel->trace == viewer.view.trace;
    };
    if (serves(viewer.channel)) return;
    viewer.channel.reset();
    viewer.held.reset();
    viewer.signals_edition = 0;
    if (!feed) return;
    std::erase_if(channels_, [](const auto& channel) { return channel.expired(); });
    for (const auto& known : channels_)
        if (serves(known.lock())) viewer.channel = known.lock();
    if (viewer.channel) return;
    viewer.channel = std::make_shared<Channel>(feed, viewer.view.trace);
    channels_.push_back(viewer.channel);
}

void Audience::tick() {
    ticker_.start(tick_period, [this] { tick(); });
    ++ticks_;
    try {
        for (auto& viewer : viewers_) tune(viewer);
        for (const auto& known : channels_) {
            const auto channel = known.lock();
            if (channel) send_rows(*channel);
            if (channel && ticks_ % ticks_between_signals == 0) send_signals(*channel);
        }
        for (auto& viewer : viewers_) send_still(viewer);
        if (ticks_ % ticks_a_second == 0) send_status();
    } catch (const std::exception&) {
        // Out of memory, most likely. That must not end the pipelines, and pages come back.
        dismiss_all();
    }
}

void Audience::send_rows(Channel& channel) {
    for (auto& frame : channel.feed->gatherer(channel.trace).take()) {
        channel.keep(std::move(frame));
        for (auto* viewer : viewers_of(channel)) {
            const bool has_room = viewer->socket->has_room_for(Kind::binary);
            if (has_room) viewer->send_row(*channel.recent.back());
            if (!viewer->view.paused_on) viewer->needs_still = !has_room;
        }
    }
}

void Audience::send_still(Viewer& viewer) {
    if (!viewer.needs_still || !viewer.channel || !viewer.socket->has_room_for(Kind::binary))
        return;
    viewer.needs_still = false;
    if (viewer.held)
        viewer.send_row(*viewer.held);
    else if (!viewer.view.paused_on && !viewer.channel->recent.empty())
        viewer.send_row(*viewer.channel->recent.back());
}

void Audience::send_signals(Channel& channel) {
    const auto edition = channel.feed->signals.edition();
    WebSocket::Message message;
    for (auto* viewer : viewers_of(channel)) {
        if (viewer->signals_edition == edition || !viewer->socket->has_room_for(Kind::binary))
            continue;
        if (!message) message = shared(signals_message(*channel.feed));
        viewer->socket->send(Kind::text, message);
        viewer->signals_edition = edition;
    }
}

void Audience::send_status() {
    const auto message = shared(status_message(report_(), feeds_));
    for (auto& viewer : viewers_) viewer.socket->send(Kind::text, message);
}

std::vector<Audience::Viewer*> Audience::viewers_of(const Channel& channel) {
    std::vector<Viewer*> found;
    for (auto& viewer : viewers_)
        if (viewer.channel.get() == &channel) found.push_back(&viewer);
    return found;
}

}  // namespace spectrad::web
