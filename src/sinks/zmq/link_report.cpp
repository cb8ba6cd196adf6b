#include "sinks/zmq/link_report.h"

#include <utility>

namespace spectrad {

void LinkReport::follow(ZmqDialer& dialer) {
    constexpr std::chrono::seconds time_to_connect{2};
    const auto news = dialer.tend();
    if (news) log::write(news->level, news->text);
    const auto problem = dialer.problem();
    const auto now = SteadyClock::now();
    if (!problem) {
        last_linked_ = now;
        if (std::exchange(absence_logged_, false) && !news)
            log::info("{} has accepted the connection", address_);
    } else if (!absence_logged_ && now - last_linked_ >= time_to_connect && warning_.allow()) {
        absence_logged_ = true;
        log::warning("{}: nothing is connected, since {}", address_, *problem);
    }
    const std::lock_guard lock{mutex_};
    problem_ = problem;
}

void LinkReport::follow(const ZmqGate& gate) {
    const auto turned_away = gate.turned_away(), cut_off = gate.cut_off();
    if ((turned_away == turned_away_ && cut_off == cut_off_) || !warning_.allow()) return;
    if (turned_away != turned_away_)
        log::warning("{}: turned away {} connection(s), since too many are open", address_,
                     turned_away - turned_away_);
    if (cut_off != cut_off_)
        log::warning("{}: cut off {} subscriber(s) that fell behind and held too much memory",
                     address_, cut_off - cut_off_);
    turned_away_ = turned_away;
    cut_off_ = cut_off;
}

OutputStatus LinkReport::status(ZmqGate* gate) const {
    OutputStatus status{.kind = "endpoint", .list = "endpoints", .label = {"address", address_}};
    if (const std::lock_guard lock{mutex_}; !gate && problem_)
        status.problem = "nothing is connected, since " + *problem_;
    const std::size_t dialed = status.problem ? 0 : 1;
    status.figures.push_back({"connections", "The connections that an endpoint has.",
                              gate ? gate->connections() : dialed, false});
    if (!gate) return status;
    status.figures.push_back(
        {"turned_away", "Connections refused because too many were open.", gate->turned_away()});
    status.figures.push_back(
        {"cut_off", "Subscribers dropped because they held too much memory.", gate->cut_off()});
    return status;
}

}  // namespace spectrad
