#pragma once

#include "messages/client.capnp.h"
#include "messages/logbook.hpp"

// The rules for requests. A session applies them to refuse one request with a clear error; a
// gateway applies them again to whatever arrives, so that nothing malformed reaches the log.

namespace quipu {

/// On success, at least how many bytes the entry takes in a submission.
result<std::size_t> check(const entry& request);
result<> check(const query& request);
result<> check(const aux_request& request);
result<> check(const book_query& request);
result<> check(const tag_query& request);

/// These read every field, and throw `kj::Exception` if a pointer is of the wrong kind.
result<> check(wire::Submission::Reader submission);
result<> check(wire::Queries::Reader queries);

}  // namespace quipu
