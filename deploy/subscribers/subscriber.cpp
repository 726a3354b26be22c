// Prints the driver's state, or "unknown". Usage: subscriber ENDPOINT [ORIGIN]
// It must run on the daemon's computer, whose monotonic clock tells a message's age.

#include <zmq.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <iostream>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace {

using Clock = std::chrono::steady_clock;  // CLOCK_MONOTONIC on Linux.
using std::chrono::milliseconds;

constexpr milliseconds kRepeatUnknown{1000};

struct State {
  std::string status, drowsiness, attention;
  Clock::time_point expiry;
};

// A level that a newer daemon has added reads as "unknown".
std::string level(const nlohmann::json& part, std::initializer_list<const char*> known) {
  const std::string name = part.at("level");
  return std::find(known.begin(), known.end(), name) != known.end() ? name : "unknown";
}

// Nothing, unless the text is a state from this origin that is still valid.
std::optional<State> parse(const std::string& text, const std::string& origin) {
  try {
    const auto message = nlohmann::json::parse(text);
    const Clock::time_point published{
        std::chrono::nanoseconds{message.at("publish_ns").get<std::int64_t>()}};
    const milliseconds valid_for{message.at("valid_for_ms").get<std::int32_t>()};
    const auto now = Clock::now();
    if (message.at("origin") != origin || published > now || published < now - valid_for) {
      return std::nullopt;
    }
    return State{
        message.at("status"),
        level(message.at("drowsiness"), {"alert", "drowsy", "microsleep", "sleep", "unresponsive"}),
        level(message.at("attention"), {"attentive", "distracted"}),
        published + valid_for,
    };
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

// The next valid state, or nothing at the deadline.
std::optional<State> receive(void* socket, const std::string& origin, Clock::time_point deadline) {
  for (auto now = Clock::now(); now < deadline; now = Clock::now()) {
    const int timeout_ms = std::chrono::ceil<milliseconds>(deadline - now).count();
    zmq_setsockopt(socket, ZMQ_RCVTIMEO, &timeout_ms, sizeof timeout_ms);
    zmq_msg_t part;
    zmq_msg_init(&part);
    zmq_msg_recv(&part, socket, 0);  // After a timeout the part is empty, which is no state.
    const std::string text(static_cast<const char*>(zmq_msg_data(&part)), zmq_msg_size(&part));
    zmq_msg_close(&part);
    if (auto state = parse(text, origin)) return state;
  }
  return std::nullopt;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2 || argc > 3) {
    std::cerr << "usage: subscriber ENDPOINT [camera|recording|replay]\n";
    return 2;
  }
  const std::string origin = argc == 3 ? argv[2] : "camera";

  void* socket = zmq_socket(zmq_ctx_new(), ZMQ_SUB);
  const int newest_only = 1;  // It takes effect only if it is set before connecting.
  if (zmq_setsockopt(socket, ZMQ_CONFLATE, &newest_only, sizeof newest_only) != 0 ||
      zmq_setsockopt(socket, ZMQ_SUBSCRIBE, "", 0) != 0 || zmq_connect(socket, argv[1]) != 0) {
    std::cerr << "cannot subscribe to " << argv[1] << ": " << zmq_strerror(errno) << '\n';
    return 2;
  }

  // The last state holds until it expires, and no longer.
  for (std::optional<State> state; std::cout;) {
    state = receive(socket, origin, state ? state->expiry : Clock::now() + kRepeatUnknown);
    if (state) {
      std::cout << state->status << ' ' << state->drowsiness << ' ' << state->attention << std::endl;
    } else {
      std::cout << "unknown" << std::endl;
    }
  }
}
