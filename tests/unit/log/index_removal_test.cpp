#include "tests/fakes/memory_tables.hpp"
#include "tests/unit/log/index_rig.hpp"

namespace quipu {
namespace {

TEST_CASE("the index of a removed color is destroyed, open or not, and never comes back") {
  memory_tables store;
  REQUIRE(store.open("index-3-1"));
  tables actor{store, {}};
  outbox out;
  const auto open_all = [&] {
    for (const std::uint32_t color : {1U, 2U, 4U}) {
      actor.receive({{{}, role_kind::engine, color_id{color}}, {}, draft<wire::Open>{}.done()},
                    out);
    }
  };
  open_all();
  draft<wire::Colors> colors;
  colors->setLast(3);
  colors->initIds(1).set(0, 1);
  actor.receive({{}, {}, colors.done()}, out);
  open_all();
  CHECK(store.names() == std::vector<std::string>{"index-1-0", "index-4-0"});
}

}  // namespace
}  // namespace quipu
