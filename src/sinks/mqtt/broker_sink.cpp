#include "sinks/mqtt/broker_sink.h"

#include <algorithm>

#include "formats/status_problems.h"

namespace spectrad::mqtt {

void BrokerSink::publish(const Status& status) {
    const std::lock_guard lock{mutex_};
    const auto now = SteadyClock::now();
    const auto alarm_ns = std::exchange(alarm_ns_, std::nullopt);
    const auto session = mailbox_->session();
    const bool healthy = !problem_of(status);
    // One that was made just before an alarm's event must not take that back.
    const bool overtaken =
        last_.status && alarm_ns && status.time_ns <= *alarm_ns && status.state != State::failed;
    auto raised = last_.raised;
    if (!overtaken) {
        raised.clear();
        for (const auto& alarm : status.findings.alarms)
            raised.push_back(status.state == State::failed ? std::nullopt : alarm.raised);
    }

    constexpr double jitter_s = 0.3;  // Of the statuses, which come once a second.
    if (last_.status && status.state == last_.status->state && healthy == was_healthy_ &&
        raised == last_.raised && !alarm_ns && session != 0 && session == session_ &&
        seconds_in(now - posted_at_) + jitter_s < last_.feed->settings.interval_s)
        return;

    auto copy = std::make_shared<Status>(status);
    for (auto& output : copy->outputs) mailbox_->amend_for_broker(output);
    last_.status = std::move(copy);
    last_.raised = std::move(raised);
    session_ = overtaken ? 0 : session;
    was_healthy_ = healthy;
    posted_at_ = now;
    mailbox_->post(last_);
}

void BrokerSink::publish(const Event& event) {
    if (last_.feed->settings.events.wants(event)) mailbox_->post(last_.feed, event);
    const auto* const alarm = std::get_if<AlarmEvent>(&event);
    if (!alarm) return;
    const std::lock_guard lock{mutex_};
    if (!last_.status) return;
    const auto& alarms = last_.status->findings.alarms;
    const auto found = std::ranges::find(alarms, alarm->name, &AlarmStatus::name);
    if (found == alarms.end()) return;
    last_.raised[static_cast<std::size_t>(found - alarms.begin())] = alarm->raised;
    alarm_ns_ = utc_now_ns();
    mailbox_->post(last_);
}

}  // namespace spectrad::mqtt
