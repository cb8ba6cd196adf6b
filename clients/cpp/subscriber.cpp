// Prints the peak of each spectrum that a spectrad daemon publishes. It needs only ZeroMQ:
//
//     c++ -std=c++17 subscriber.cpp -lzmq -o subscriber
//     ./subscriber [ENDPOINT [TOPIC_PREFIX [COUNT]]]

#include <zmq.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

void check(int result, const std::string& what) {
    if (result < 0) throw std::runtime_error{what + ": " + zmq_strerror(zmq_errno())};
}

std::vector<std::string> receive_parts(void* socket) {
    std::vector<std::string> parts;
    for (bool more = true; more;) {
        zmq_msg_t part;
        zmq_msg_init(&part);
        check(zmq_msg_recv(&part, socket, 0), "cannot receive");
        parts.emplace_back(static_cast<const char*>(zmq_msg_data(&part)), zmq_msg_size(&part));
        more = zmq_msg_more(&part) != 0;
        zmq_msg_close(&part);
    }
    return parts;
}

/// Enough for the numbers and single words used here. For more, take a JSON library.
std::string field(const std::string& header, const std::string& key) {
    const auto at = header.find('"' + key + "\":");
    if (at == std::string::npos) throw std::runtime_error{"a header has no " + key};
    const auto start = header.find_first_not_of(" \"", at + key.size() + 3);
    return header.substr(start, header.find_first_of("\",}", start) - start);
}

struct Place {
    std::string run;
    unsigned long long next_sequence = 0;
};

std::vector<float> levels(const std::string& header, const std::string& payload) {
    std::vector<float> db;
    if (field(header, "dtype") == "|u1") {
        const float offset_db = std::stof(field(header, "offset_db"));
        const float step_db = std::stof(field(header, "step_db"));
        for (const char value : payload)
            db.push_back(offset_db +
                         step_db * static_cast<float>(static_cast<unsigned char>(value)));
    } else if (payload.size() >= sizeof(float)) {
        // The values are little-endian float32, as on x86 and ARM. The copy aligns them.
        db.resize(payload.size() / sizeof(float));
        std::memcpy(db.data(), payload.data(), db.size() * sizeof(float));
    }
    return db;
}

void report(const std::string& header, const std::string& payload, Place& place) {
    const auto db = levels(header, payload);
    if (db.empty()) throw std::runtime_error{"a spectrum has no values"};

    const auto run = field(header, "run");
    const auto sequence = std::stoull(field(header, "sequence"));
    if (run != place.run && !place.run.empty()) std::puts("the pipeline has restarted");
    if (run == place.run && sequence > place.next_sequence)
        std::printf("missed %llu spectra\n", sequence - place.next_sequence);
    place = {run, sequence + 1};

    const auto peak = std::max_element(db.begin(), db.end());
    const double hz = std::stod(field(header, "start_hz")) +
                      std::stod(field(header, "step_hz")) * static_cast<double>(peak - db.begin());
    std::printf("%s/%s #%llu: peak %.2f %s at %.0f Hz\n", field(header, "pipeline").c_str(),
                field(header, "trace").c_str(), sequence, *peak, field(header, "unit").c_str(), hz);
    std::fflush(stdout);
}

void subscribe(const std::string& endpoint, const std::string& prefix, long long count) {
    using Handle = std::unique_ptr<void, int (*)(void*)>;
    const Handle context{zmq_ctx_new(), zmq_ctx_term};
    const Handle socket{zmq_socket(context.get(), ZMQ_SUB), zmq_close};
    const int linger_ms = 0;
    check(zmq_setsockopt(socket.get(), ZMQ_LINGER, &linger_ms, sizeof linger_ms), "no socket");
    check(zmq_setsockopt(socket.get(), ZMQ_SUBSCRIBE, prefix.data(), prefix.size()), prefix);
    check(zmq_connect(socket.get(), endpoint.c_str()), "cannot connect to " + endpoint);

    std::map<std::string, Place> places;  // Sequence numbers are followed for each topic.
    for (long long seen = 0; seen != count;) {
        const auto parts = receive_parts(socket.get());  // The topic, the header, the payload.
        if (parts.size() != 3 || parts[0].rfind("spectrum/", 0) != 0) continue;
        report(parts[1], parts[2], places[parts[0]]);
        ++seen;
    }
}

}  // namespace

int main(int argc, char** argv) {
    try {
        subscribe(argc > 1 ? argv[1] : "tcp://127.0.0.1:5555", argc > 2 ? argv[2] : "spectrum/",
                  argc > 3 ? std::stoll(argv[3]) : -1);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "subscriber: %s\n", error.what());
        return EXIT_FAILURE;
    }
}
