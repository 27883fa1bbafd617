#pragma once

#include <string>

#include <boost/json/value.hpp>

// The answers to operators' commands, laid out for people.

namespace quipu {

std::string format_status(const boost::json::value& status);
std::string format_actors(const boost::json::array& actors);
std::string format_actor(const boost::json::value& actor);
/// Such as "4.1 ms (seal 0.3 ms, copy 0.0 ms, agree 2.2 ms)". Only its leader knows the phases.
std::string format_phases(const boost::json::value& reconfiguration);

}  // namespace quipu
