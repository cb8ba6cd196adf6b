#include "views/terminal/live_view.h"

#include <array>

#include "views/terminal/feed.h"
#include "views/terminal/pacer.h"
#include "views/terminal/painter.h"
#include "views/terminal/terminal.h"
#include "views/terminal/viewer.h"

namespace spectrad::watch {
namespace {

using namespace std::chrono_literals;

class LiveView {
public:
    explicit LiveView(Feed& feed) : feed_{feed} {}

    void run() {
        while (tend_terminal()) {
            receive();
            if (terminal_.is_ready() && pacer_.is_due(SteadyClock::now())) draw();
            wait();
        }
    }

private:
    /// False when it is time to go.
    bool tend_terminal() {
        const auto news = terminal_.tend();
        if (news.wiped) redraw();
        for (const char byte : news.keys) {
            const auto action = keys_.take(byte);
            if (!action) continue;
            if (action == Action::quit) return false;
            if (action == Action::redraw) redraw();
            viewer_.act(*action, SteadyClock::now());
            pacer_.hurry();
        }
        return !news.quit;
    }

    void redraw() {
        painter_.forget();
        pacer_.hurry();
    }

    /// For a limited time, so that keys work under a flood.
    void receive() {
        if (const auto news = feed_.tend())
            viewer_.explain_silence(news->level == log::Level::info ? "" : news->text);
        for (const auto end = SteadyClock::now() + 30ms; SteadyClock::now() < end;) {
            const auto parts = feed_.receive(0ms);
            if (parts.empty()) return;
            if (auto update = Update::from(parts))
                viewer_.take(std::move(*update), SteadyClock::now());
            else
                viewer_.explain_silence(
                    "messages come that are not spectrad's; is the framing 'raw'?");
        }
    }

    void draw() {
        const auto [width, height] = Terminal::size();
        const auto now = SteadyClock::now();
        Canvas canvas{width, height, abilities_};
        viewer_.draw(canvas, now);
        auto text = painter_.paint(canvas);
        pacer_.note_frame(text.size(), now);
        terminal_.send(std::move(text));
    }

    void wait() {
        std::array<zmq::pollitem_t, 4> items{
            {{feed_.socket().handle(), 0, ZMQ_POLLIN, 0},
             {nullptr, terminal_.signals(), ZMQ_POLLIN, 0},
             {nullptr, terminal_.keyboard(), ZMQ_POLLIN, 0},
             {nullptr, terminal_.blocked_output(), ZMQ_POLLOUT, 0}}};
        const auto patience = terminal_.is_ready() ? pacer_.wait_from(SteadyClock::now()) : 100ms;
        despite_signals([&] { return zmq::poll(items, patience); });
    }

    Feed& feed_;
    const Abilities abilities_ = Abilities::from_environment();
    Viewer viewer_{feed_.endpoint(), SteadyClock::now()};
    Terminal terminal_;
    KeyReader keys_;
    Painter painter_;
    Pacer pacer_;
};

}  // namespace

void run_live_view(Feed& feed) { LiveView{feed}.run(); }

}  // namespace spectrad::watch
