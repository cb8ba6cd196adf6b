#include "config/access_config.h"

#include <fmt/core.h>

#include "core/text.h"

namespace spectrad::config {

std::optional<CurveSettings> read_curve(const Section& owner, EndpointRole role,
                                        const std::filesystem::path& folder) {
    const auto given = owner.find("curve");
    if (!given) return std::nullopt;
    const Section section{*given, "curve"};
    const auto from_file = [&](const Value& value, auto read) {
        const auto path = folder / value.text();
        return value.origin().blamed_for([&] { return read(path); });
    };
    const auto server = section.find("server_key"), clients = section.find("allowed_clients");
    if (role == EndpointRole::bind && server)
        throw server->error("is for 'connect'; with 'bind', this daemon is the server");
    if (role == EndpointRole::connect && clients)
        throw clients->error("is for 'bind'; with 'connect', this daemon is the client");

    CurveSettings curve{from_file(section.require("secret_key"), read_key_pair)};
    if (role == EndpointRole::connect)
        curve.server_key = from_file(section.require("server_key"), read_public_key);
    if (clients) {
        curve.allowed_clients.emplace();
        for (const auto& item : clients->items())
            curve.allowed_clients->merge(from_file(item, read_public_keys));
    }
    return curve;
}

ControlSettings read_control(const Section& section, const std::filesystem::path& folder) {
    const auto bind = section.require("bind");
    const auto& text = bind.text();
    ControlSettings control;
    const bool is_private = bind.origin().blamed_for([&] {
        control.address = checked_endpoint(text, EndpointRole::bind);
        return socket_address_of(control.address).is_private;
    });
    control.curve = read_curve(section, EndpointRole::bind, folder);
    if (!is_private && !(control.curve && control.curve->allowed_clients))
        throw bind.error(
            fmt::format("would let anyone who can reach {} control the daemon; use a loopback "
                        "address or a socket file, or add 'curve' with 'allowed_clients'",
                        control.address));
    return control;
}

std::string read_http(const Section& section) {
    const auto listen = section.require("listen");
    const std::string text{trimmed(listen.text())};
    try {
        auto address = checked_endpoint("tcp://" + text, EndpointRole::bind);
        socket_address_of(address);
        return address;
    } catch (const InputError&) {
        throw listen.error("must be an IP address and a port, such as 127.0.0.1:8080, not " +
                           in_quotes(text));
    }
}

}  // namespace spectrad::config
