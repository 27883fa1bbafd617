#include "actors/host/failure.hpp"

#include <cstdlib>

#include <kj/exception.h>
#include <spdlog/spdlog.h>

namespace quipu::hosting {

std::string describe(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const kj::Exception& failure) {
    return failure.getDescription().cStr();
  } catch (const std::exception& failure) {
    return failure.what();
  } catch (...) {
    return "an exception of unknown type";
  }
}

void give_up(std::string_view why) {
  spdlog::error("exiting: {}", why);
  std::_Exit(1);
}

}  // namespace quipu::hosting
