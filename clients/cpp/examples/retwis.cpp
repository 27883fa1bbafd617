// Retwis, the Twitter clone that Boki was measured with: 15% logins, 30% profiles, 50% timelines
// and 5% posts. Followers and timelines are built by patches, so every read depends on views.
//
//   example_retwis [--url URLS] [--views off|cache|backup] [--seconds 4] [--users 1000]
//                  [--follows 100] [--threads 32] [--json]

#include <algorithm>
#include <future>
#include <iostream>
#include <map>
#include <random>
#include <span>

#include <boost/json/parse.hpp>
#include <fmt/format.h>

#include "clients/cpp/client.hpp"
#include "clients/cpp/store/transactions.hpp"
#include "messages/steady_clock.hpp"

namespace {

using namespace quipu;
using stores::change_kind;

constexpr std::size_t timeline_page = 8;
/// A post reaches this many of its author's followers at once.
constexpr std::size_t fan_out = 8;

template <class T>
T must(result<T> outcome) {
  if (!outcome) {
    throw std::runtime_error{outcome.error().message};
  }
  return std::move(*outcome);
}

std::string user_key(std::uint64_t user) {
  return fmt::format("user/{}", user);
}

std::string added_to(std::string_view list, std::string_view json) {
  return fmt::format(R"([{{"op":"add","path":"/{}/-","value":{}}}])", list, json);
}

/// Sends writes without waiting for each. They apply in this order.
void write_all(const store& objects, std::vector<std::pair<std::string, stores::change>> writes) {
  std::vector<std::future<result<stores::written>>> outcomes;
  for (auto& [key, change] : writes) {
    const auto outcome = std::make_shared<std::promise<result<stores::written>>>();
    outcomes.push_back(outcome->get_future());
    objects.write(key, std::move(change),
                  [outcome](auto done) { outcome->set_value(std::move(done)); });
  }
  for (auto& each : outcomes) {
    must(each.get());
  }
}

/// The application. Each method is what one stateless function would do.
class retwis {
public:
  retwis(const logbooks& owner, const std::string& name)
      : objects_{owner, name}, transactions_{owner} {}

  void sign_up(std::uint64_t user, const std::vector<std::uint64_t>& followers) const {
    const std::string account = fmt::format(
        R"({{"name":"user {0}","password":"secret {0}","followers":[],"timeline":[]}})", user);
    std::vector<std::pair<std::string, stores::change>> writes{
        {user_key(user), {change_kind::put, account}}};
    for (const std::uint64_t each : followers) {
      writes.push_back(
          {user_key(user), {change_kind::json_patch, added_to("followers", std::to_string(each))}});
    }
    write_all(objects_, std::move(writes));
  }

  bool log_in(std::uint64_t user, std::string_view password) const {
    return account(user).at("password").as_string() == password;
  }

  std::size_t follower_count(std::uint64_t user) const {
    return account(user).at("followers").as_array().size();
  }

  /// A transaction that only reads: one snapshot, and it never aborts.
  std::vector<stores::object> timeline(std::uint64_t user) const {
    std::vector<stores::object> posts;
    must(transactions_.run([&](transaction& reading) -> result<> {
      const auto reader =
          boost::json::parse(must(reading.get(objects_, user_key(user))).value().value);
      const boost::json::array& all = reader.at("timeline").as_array();
      std::vector<std::string> keys;
      for (auto each = all.rbegin(); each != all.rend() && keys.size() < timeline_page; ++each) {
        keys.emplace_back(each->as_string());
      }
      return reading.get_many(objects_, keys).map([&](stores::object_page page) {
        posts = std::move(page.objects);
      });
    }));
    return posts;
  }

  /// The post is written first, so no timeline ever names one that is missing.
  void post(std::uint64_t user, std::uint64_t id) const {
    const std::string key = fmt::format("post/{}", id);
    const stores::change delivery{change_kind::json_patch, added_to("timeline", '"' + key + '"')};
    const auto author = account(user);
    std::vector<std::pair<std::string, stores::change>> writes{{user_key(user), delivery}};
    for (const auto& follower : author.at("followers").as_array()) {
      if (writes.size() <= fan_out) {
        writes.emplace_back(user_key(follower.to_number<std::uint64_t>()), delivery);
      }
    }
    must(objects_.put(key, fmt::format(R"({{"author":{},"text":"Post number {}"}})", user, id)));
    write_all(objects_, std::move(writes));
  }

private:
  boost::json::value account(std::uint64_t user) const {
    return boost::json::parse(must(objects_.get(user_key(user))).value);
  }

  store objects_;
  transactor transactions_;
};

using arguments = std::map<std::string, std::string>;

arguments read_arguments(std::span<char*> words) {
  arguments given{{"--url", "http://127.0.0.1:7400"},
                  {"--views", "backup"},
                  {"--seconds", "4"},
                  {"--users", "1000"},
                  {"--follows", "100"},
                  {"--threads", "32"},
                  {"--json", ""}};
  for (std::size_t index = 1; index < words.size(); ++index) {
    const std::string name = words[index];
    if (!given.contains(name) || (name != "--json" && ++index == words.size())) {
      throw std::runtime_error{name + " is unknown, or lacks its value: see the top of retwis.cpp"};
    }
    given[name] = words[index];
  }
  return given;
}

stores::view_policy policy_named(const std::string& name) {
  if (name != "off" && name != "cache" && name != "backup") {
    throw std::runtime_error{"--views is off, cache or backup"};
  }
  using enum stores::view_policy;
  return name == "off" ? none : (name == "cache" ? local : backed_up);
}

void visit(const retwis& site, std::uint64_t user, std::mt19937_64& random) {
  const std::uint64_t draw = random() % 100;
  if (draw < 15) {
    ensure(site.log_in(user, fmt::format("secret {}", user)), "the password is right");
  } else if (draw < 45) {
    site.follower_count(user);
  } else if (draw < 95) {
    ensure(std::ranges::all_of(site.timeline(user), &stores::object::exists), "every post exists");
  } else {
    site.post(user, random());
  }
}

/// Visits until `end`, and returns how long each took.
std::vector<duration> browse(const client& cluster, const std::string& name, std::uint64_t users,
                             instant end, std::uint64_t seed) {
  const retwis site{cluster, name};
  std::mt19937_64 random{seed};
  std::vector<duration> latencies;
  for (instant began = steady_now(); began < end || latencies.empty(); began += latencies.back()) {
    visit(site, random() % users, random);
    latencies.push_back(steady_now() - began);
  }
  return latencies;
}

void populate(const retwis& site, std::uint64_t users, std::uint64_t follows) {
  std::mt19937_64 random{users};
  std::vector<std::uint64_t> followers(follows);
  for (std::uint64_t user = 0; user < users; ++user) {
    std::ranges::generate(followers, [&] { return random() % users; });
    site.sign_up(user, followers);
  }
}

void print_rate(std::vector<duration> latencies, duration elapsed, bool as_json) {
  std::ranges::sort(latencies);
  const std::size_t count = latencies.size();
  const auto rate = static_cast<std::int64_t>(count) * 1'000'000 / elapsed.count();
  fmt::print(
      fmt::runtime(
          as_json ? "{{\"ops\":{},\"ops_per_s\":{},\"p50_us\":{},\"p99_us\":{},\"errors\":0}}\n"
                  : "{} requests: {}/s, p50 {} us, p99 {} us\n"),
      count, rate, latencies[count / 2].count(), latencies[count * 99 / 100].count());
}

void run(const arguments& given) {
  const auto number = [&](const char* name) { return std::max(std::stoull(given.at(name)), 1ULL); };
  const client cluster = must(client::connect(given.at("--url")));
  const std::string name = fmt::format("retwis-{}", std::random_device{}());
  // Durable snapshots would hide what the views are worth.
  must(store{cluster, name}.configure(
      {.views = policy_named(given.at("--views")), .snapshot_every = 0}));
  populate({cluster, name}, number("--users"), number("--follows"));

  const instant start = steady_now();
  const instant end = start + duration{std::llround(std::stod(given.at("--seconds")) * 1e6)};
  std::vector<std::future<std::vector<duration>>> visitors;
  while (visitors.size() < number("--threads")) {
    visitors.push_back(std::async(std::launch::async, browse, std::cref(cluster), name,
                                  number("--users"), end, visitors.size()));
  }
  std::vector<duration> latencies;
  for (auto& each : visitors) {
    std::ranges::copy(each.get(), std::back_inserter(latencies));
  }
  print_rate(std::move(latencies), steady_now() - start, !given.at("--json").empty());
}

}  // namespace

int main(int argc, char** argv) {
  try {
    run(read_arguments({argv, static_cast<std::size_t>(argc)}));
    return 0;
  } catch (const std::exception& failure) {
    std::cerr << "retwis: " << failure.what() << '\n';
    return 1;
  }
}
