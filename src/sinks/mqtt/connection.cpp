#include "sinks/mqtt/connection.h"

#include <fmt/core.h>
#include <netdb.h>
#include <poll.h>

#include <array>
#include <cerrno>
#include <utility>

#include "core/clock.h"
#include "core/text.h"
#include "sinks/mqtt/library.h"

namespace spectrad::mqtt {
namespace {

/// For the return codes of MQTT 3.1.1's CONNACK.
std::string_view refusal_words(int code, const LinkSettings& link) {
    switch (code) {
        case 1: return "the broker does not speak MQTT 3.1.1";
        case 2: return "the broker refused the client's id; set 'client_id'";
        case 4:
        case 5:
            return link.username.empty()
                       ? "the broker admits no stranger; set 'username' and 'password_file'"
                       : "the broker refused the username or password";
        default: return "the broker says that it is unavailable";
    }
}

/// For one before any answer. Whether TLS's alert is read first is chance, so it changes no word.
std::string hang_up_words(const LinkSettings& link) {
    return fmt::format("the broker closed the connection; does that port take {}?",
                       !link.tls                ? "MQTT without TLS"
                       : link.cert_file.empty() ? "TLS, and without a 'cert_file'"
                                                : "TLS, and trust the certificate in 'cert_file'");
}

Connection& owner_of(void* self) { return *static_cast<Connection*>(self); }

}  // namespace

Connection::Connection(const LinkSettings& link, const std::string& client_id,
                       const std::string& will_topic)
    : link_{link}, client_{library().create(client_id.c_str(), true, this), library().destroy} {
    using namespace std::chrono_literals;
    const auto& lib = library();
    if (!client_) check(MOSQ_ERR_ERRNO);
    listen();
    check(lib.int_option(client_.get(), MOSQ_OPT_TCP_NODELAY, 1));
    constexpr std::string_view will = "offline";
    check(lib.will_set(client_.get(), will_topic.c_str(), will.size(), will.data(), 1, true));
    if (!link.username.empty())
        check(lib.username_pw_set(client_.get(), link.username.c_str(),
                                  link.password.empty() ? nullptr : link.password.c_str()));
    if (link.tls) secure();
    // The call that does not block would try only the first of a name's addresses.
    check(lib.connect(client_.get(), link.host.c_str(), link.port, link.keepalive_s));
    for (const auto end = SteadyClock::now() + 1s * link.keepalive_s; !answer_; exchange(-1, 1s))
        if (SteadyClock::now() > end) check(MOSQ_ERR_KEEPALIVE);
}

void Connection::listen() {
    const auto& lib = library();
    lib.connect_callback_set(
        client_.get(), [](mosquitto*, void* self, int code) { owner_of(self).answer_ = code; });
    lib.publish_callback_set(client_.get(), [](mosquitto*, void* self, int number) {
        owner_of(self).news_.acknowledged.push_back(number);
    });
    lib.message_callback_set(
        client_.get(), [](mosquitto*, void* self, const mosquitto_message* message) {
            const std::string_view payload{static_cast<const char*>(message->payload),
                                           static_cast<std::size_t>(message->payloadlen)};
            owner_of(self).news_.received.push_back(
                {message->topic, std::string{payload.substr(0, 16)}, message->retain});
        });
    // Only there does it tell what is wrong with TLS.
    lib.log_callback_set(client_.get(), [](mosquitto*, void* self, int level, const char* words) {
        auto& errors = owner_of(self).library_errors_;
        if (level == MOSQ_LOG_ERR && errors.size() < 1000)
            errors.append(errors.empty() ? "" : "; ").append(words);
    });
}

void Connection::secure() {
    const auto or_null = [](const std::string& text) {
        return text.empty() ? nullptr : text.c_str();
    };
    const bool by_system = link_.ca_file.empty();
    const auto no_passphrase = [](char*, int, int, void*) { return 0; };
    if (library().tls_set(client_.get(), or_null(link_.ca_file),
                          by_system ? "/etc/ssl/certs" : nullptr, or_null(link_.cert_file),
                          or_null(link_.key_file), no_passphrase) != MOSQ_ERR_SUCCESS)
        throw std::runtime_error{"its 'ca_file', 'cert_file' or 'key_file' can no longer be read"};
    check(library().int_option(client_.get(), MOSQ_OPT_TLS_USE_OS_CERTS, by_system));
}

std::string Connection::tls_cause() const {
    const auto says = [this](const char* words) {
        return library_errors_.find(words) != std::string::npos;
    };
    if (says("host name verification failed"))
        return fmt::format("the broker's certificate is not for '{}'", link_.host);
    if (says("certificate verify failed"))
        return fmt::format(
            "the broker's certificate is not signed by {}, or is not valid by this machine's clock",
            link_.ca_file.empty() ? "an authority that the system trusts (see 'ca_file')"
                                  : "the authority in " + link_.ca_file);
    if (says(" alert ") || says("wrong version number") || says("unexpected eof"))
        return hang_up_words(link_);
    return "TLS failed: " + library_errors_;
}

void Connection::check(int result) const {
    const int error = errno;
    if (answer_ > 0) throw std::runtime_error{std::string{refusal_words(*answer_, link_)}};
    if (result == MOSQ_ERR_SUCCESS) return;
    std::string cause = library().strerror(result);
    if (result == MOSQ_ERR_EAI)
        cause = fmt::format("cannot look up '{}': {}", link_.host, ::gai_strerror(error));
    else if (result == MOSQ_ERR_KEEPALIVE)
        cause = "the broker does not answer";
    else if (link_.tls && !answer_ && !library_errors_.empty())
        cause = tls_cause();
    else if (result == MOSQ_ERR_ERRNO && error != ECONNRESET && error != EPIPE && error != EPROTO)
        cause = error_text(error);
    else if (result == MOSQ_ERR_ERRNO || result == MOSQ_ERR_CONN_LOST ||
             result == MOSQ_ERR_NO_CONN || result == MOSQ_ERR_PROTOCOL)
        cause = answer_ ? "the connection was lost" : hang_up_words(link_);
    throw std::runtime_error{cause};
}

int Connection::publish(const std::string& topic, std::string_view payload, bool retained) {
    int number = 0;
    check(library().publish(client_.get(), &number, topic.c_str(), static_cast<int>(payload.size()),
                            payload.data(), 1, retained));
    return number;
}

void Connection::subscribe(const std::string& filter) {
    check(library().subscribe(client_.get(), nullptr, filter.c_str(), 0));
}

void Connection::fetch(const std::string& filter) {
    subscribe(filter);
    check(library().unsubscribe(client_.get(), nullptr, filter.c_str()));
}

Connection::News Connection::exchange(int waker, std::chrono::milliseconds longest) {
    const auto& lib = library();
    auto* const client = client_.get();
    const short wanted = POLLIN | POLLRDHUP | (lib.want_write(client) ? POLLOUT : 0);
    std::array<pollfd, 2> watched{{{lib.socket(client), wanted, 0}, {waker, POLLIN, 0}}};
    ::poll(watched.data(), watched.size(), static_cast<int>(longest.count()));
    const auto ready = watched[0].revents;
    if (ready & (POLLRDHUP | POLLHUP | POLLERR)) {
        // Its last words may tell why. In mid-handshake the library would not notice the end.
        for (int packet = 0; packet < 64; ++packet) check(lib.loop_read(client, 1));
        check(MOSQ_ERR_CONN_LOST);
    }
    if (ready & POLLIN) check(lib.loop_read(client, 1));
    if (lib.want_write(client)) check(lib.loop_write(client, 1));
    check(lib.loop_misc(client));
    if (lib.socket(client) < 0) check(MOSQ_ERR_KEEPALIVE);
    return std::exchange(news_, {});
}

void Connection::disconnect() { library().disconnect(client_.get()); }

}  // namespace spectrad::mqtt
