#include "service/web/audience.h"

#include <algorithm>
#include <deque>
#include <map>

#include "core/errors.h"

namespace spectrad::web {
namespace {

using Kind = WebSocket::Kind;

constexpr unsigned ticks_a_second = 30, ticks_between_news = 10;
constexpr std::chrono::microseconds tick_period{1'000'000 / ticks_a_second};
constexpr std::size_t desks_budget = 32 << 20, most_desks = 32;
constexpr std::size_t most_recent_frames = 16, recent_frames_budget = 1 << 20;
constexpr std::string_view short_of_memory = "the daemon is short of memory";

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
        frame.run = feed->identity.run;
        const auto room = std::min(most_recent_frames, recent_frames_budget / frame.bytes());
        recent.push_back(std::make_shared<const Frame>(std::move(frame)));
        while (recent.size() > std::max<std::size_t>(room, 1)) recent.pop_front();
    }

    const std::shared_ptr<Feed> feed;
    const Trace trace;
    /// A zoom is answered from the last, since the next sweep may be a minute away. The others are
    /// for a viewer whose pause crosses newer rows on their way.
    std::deque<SharedFrame> recent;
};

struct Audience::Viewer {
    /// Of the trace that it is tuned to.
    Desk& desk() { return desks[{view.pipeline, view.trace}]; }

    void send_row(const Frame& frame) {
        socket->send(Kind::binary, shared(row_message(view, frame, desk())));
    }

    /// One piece at a time, so that live rows and the status never queue behind a whole answer.
    void send_answer() {
        for (const auto& ticket : {list.get(), past.get()}) {
            if (!ticket || !socket->has_room_for(Kind::bulk)) continue;
            if (ticket->has_failed()) return socket->refuse(short_of_memory);
            if (auto message = ticket->next())
                return socket->send(Kind::bulk, shared(std::move(*message)));
        }
    }

    std::optional<WebSocket> socket;
    View view;
    std::shared_ptr<Channel> channel;
    std::map<std::pair<std::string, Trace>, Desk> desks;
    bool needs_still = false;  ///< Its view has changed, or it has missed the last row.
    std::uint64_t news_edition = 0;
    std::uint64_t past_id = 0, list_id = 0;  ///< Of the last questions that were taken up.
    std::unique_ptr<Errands::Ticket> past, list;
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
                            [this, &viewer] { remove(viewer); },
                            [&viewer] { viewer.send_answer(); }});
    viewer.socket->send(Kind::text, new_status());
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
    try {
        viewer.view = parse_view(text);
        tune(viewer);
        if (viewer.channel)
            viewer.desk().arrange(viewer.view.wishes, viewer.channel->recent, room_on_desks());
        viewer.needs_still = true;
    } catch (const InputError& error) {
        viewer.socket->refuse(error.what());
    } catch (const std::bad_alloc&) {
        viewer.socket->refuse(short_of_memory);
    }
}

std::size_t Audience::room_on_desks() const {
    std::size_t bytes = 0;
    for (const auto& viewer : viewers_)
        for (const auto& desk : viewer.desks) bytes += desk.second.bytes();
    return desks_budget - std::min(bytes, desks_budget);
}

/// A new question takes the place of the viewer's last one of its kind.
void Audience::take_questions(Viewer& viewer) {
    const auto& view = viewer.view;
    if (!viewer.channel || (view.past.id == viewer.past_id && view.list.id == viewer.list_id))
        return;
    Past past{viewer.channel->feed->recent};
    for (const auto& pipeline : last_report_.pipelines)
        if (pipeline.identity.pipeline == view.pipeline) past.history = history_of(pipeline.status);

    if (std::exchange(viewer.past_id, view.past.id) != view.past.id) {
        const Picture::Order order{view.trace,     view.window,
                                   view.past.time, view.past.line_s,
                                   view.band,      view.over ? viewer.desk().stored() : nullptr};
        viewer.past = pictures_.submit([past, order, id = view.past.id](const auto& stop) {
            Picture picture{order};
            const auto found = draw_past(past, picture, stop);
            return stop.stop_requested() ? Errands::Messages{} : past_messages(id, picture, found);
        });
    }
    if (std::exchange(viewer.list_id, view.list.id) != view.list.id)
        viewer.list = lists_.submit([past, list = view.list](const auto& stop) {
            return list_messages(list.id, list_past(past, list.filter, list.most, stop));
        });
}

/// Follows the viewer's choice, and its pipeline from one run to the next.
void Audience::tune(Viewer& viewer) {
    const auto feed = feeds_.find(viewer.view.pipeline);
    const auto serves = [&](const std::shared_ptr<Channel>& channel) {
        return channel && channel->feed == feed && channel->trace == viewer.view.trace;
    };
    if (serves(viewer.channel)) return;
    viewer.channel.reset();
    viewer.news_edition = 0;
    if (!feed) return;
    if (viewer.desks.size() > most_desks) viewer.desks.clear();
    std::erase_if(channels_, [](const auto& channel) { return channel.expired(); });
    for (const auto& known : channels_)
        if (serves(known.lock())) viewer.channel = known.lock();
    if (!viewer.channel) {
        viewer.channel = std::make_shared<Channel>(feed, viewer.view.trace);
        channels_.push_back(viewer.channel);
    }
    viewer.desk().arrange(viewer.view.wishes, viewer.channel->recent, room_on_desks());
}

void Audience::tick() {
    ticker_.start(tick_period, [this] { tick(); });
    ++ticks_;
    try {
        for (auto& viewer : viewers_) {
            tune(viewer);
            take_questions(viewer);
            // Even a link that the rows fill is given a piece now and then.
            if (viewer.socket->is_drained() || ticks_ % ticks_between_news == 0)
                viewer.send_answer();
        }
        for (const auto& known : channels_) {
            const auto channel = known.lock();
            if (channel) send_rows(*channel);
            if (channel && ticks_ % ticks_between_news == 0) send_news(*channel);
        }
        const auto status = ticks_ % ticks_a_second == 0 ? new_status() : nullptr;
        for (auto& viewer : viewers_) {
            send_still(viewer);
            if (status) viewer.socket->send(Kind::text, status);
        }
    } catch (const std::exception&) {
        // Out of memory, most likely. That must not end the pipelines, and pages come back.
        dismiss_all();
    }
}

void Audience::send_rows(Channel& channel) {
    for (auto& frame : channel.feed->gatherer(channel.trace).take()) {
        channel.keep(std::move(frame));
        for (auto* viewer : viewers_of(channel)) {
            viewer->desk().see(*channel.recent.back(), room_on_desks());
            const bool has_room = viewer->socket->has_room_for(Kind::binary);
            if (has_room) viewer->send_row(*channel.recent.back());
            if (!viewer->view.wishes.paused_on) viewer->needs_still = !has_room;
        }
    }
}

void Audience::send_still(Viewer& viewer) {
    if (!viewer.needs_still || !viewer.channel || !viewer.socket->has_room_for(Kind::binary))
        return;
    viewer.needs_still = false;
    if (const auto& paused = viewer.desk().paused())
        viewer.send_row(*paused);
    else if (!viewer.view.wishes.paused_on && !viewer.channel->recent.empty())
        viewer.send_row(*viewer.channel->recent.back());
}

void Audience::send_news(Channel& channel) {
    const auto edition = channel.feed->events.edition();
    WebSocket::Message message;
    for (auto* viewer : viewers_of(channel)) {
        if (viewer->news_edition == edition || !viewer->socket->has_room_for(Kind::binary))
            continue;
        if (!message) message = shared(news_message(*channel.feed));
        viewer->socket->send(Kind::text, message);
        viewer->news_edition = edition;
    }
}

WebSocket::Message Audience::new_status() {
    last_report_ = report_();
    return shared(status_message(last_report_, feeds_));
}

std::vector<Audience::Viewer*> Audience::viewers_of(const Channel& channel) {
    std::vector<Viewer*> found;
    for (auto& viewer : viewers_)
        if (viewer.channel.get() == &channel) found.push_back(&viewer);
    return found;
}

}  // namespace spectrad::web
