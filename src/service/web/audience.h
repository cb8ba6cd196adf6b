#pragma once

#include "service/web/errands.h"
#include "service/web/protocol.h"
#include "service/web/web_socket.h"

namespace spectrad::web {

/// The page's viewers, and what they are sent. With none, it has no timer and holds no spectrum.
/// Event loop only.
class Audience {
public:
    static constexpr std::size_t most_viewers = 16;

    Audience(EventLoop& loop, const Feeds& feeds, std::function<DaemonReport()> report);
    ~Audience();

    bool is_full() const noexcept { return viewers_.size() >= most_viewers; }
    void admit(const FileDescriptor& client, const HttpRequest& request);
    void dismiss_all();

private:
    struct Channel;
    struct Viewer;

    void on_request(Viewer& viewer, std::string_view text);
    void remove(const Viewer& viewer);
    void tick();
    void tune(Viewer& viewer);
    void take_questions(Viewer& viewer);
    std::size_t room_on_desks() const;
    void send_rows(Channel& channel);
    void send_still(Viewer& viewer);
    void send_news(Channel& channel);
    WebSocket::Message new_status();
    std::vector<Viewer*> viewers_of(const Channel& channel);

    EventLoop& loop_;
    const Feeds& feeds_;
    const std::function<DaemonReport()> report_;
    std::list<Viewer> viewers_;
    std::vector<std::weak_ptr<Channel>> channels_;
    DaemonReport last_report_;
    /// Apart, since a search for a rare event may read them all, and no picture should wait.
    Errands pictures_, lists_;
    Timer ticker_;
    unsigned ticks_ = 0;
};

}  // namespace spectrad::web
