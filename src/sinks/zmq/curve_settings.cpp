#include "sinks/zmq/curve_settings.h"

namespace spectrad::config {

const KeyGroup curve_keys{"under 'curve'", {"secret_key", "allowed_clients", "server_key"}};

std::optional<CurveSettings> read_curve(const Section& owner, EndpointRole role,
                                        const std::filesystem::path& folder) {
    const auto given = owner.find("curve");
    if (!given) return std::nullopt;
    const Section section{*given, curve_keys};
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
        for (const auto& item : clients->items()) {
            curve.allowed_clients->merge(from_file(item, read_public_keys));
            curve.client_files.push_back(folder / item.text());
        }
    }
    return curve;
}

}  // namespace spectrad::config
