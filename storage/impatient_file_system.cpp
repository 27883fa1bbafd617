#include "storage/impatient_file_system.hpp"

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <span>
#include <thread>

namespace quipu {
namespace {

/// Its thread keeps it alive, and is never joined, since a call may never return. So a job owns
/// everything that it uses.
class device_thread {
public:
  device_thread(std::unique_ptr<file_system> device, std::chrono::milliseconds patience)
      : device_{std::move(device)}, patience_{patience} {}

  template <class Call, class Outcome = std::invoke_result_t<Call, file_system&>>
  Outcome run(Call call) {
    const std::scoped_lock turn{turn_};
    if (!overdue_) {
      auto task = std::make_shared<std::packaged_task<Outcome(file_system&)>>(std::move(call));
      auto outcome = task->get_future();
      post([this, task] { (*task)(*device_); });
      if (outcome.wait_for(patience_) == std::future_status::ready) {
        return outcome.get();
      }
      overdue_ = true;
      post([this] { overdue_ = false; });
    }
    return fail(error_code::io_failed, "the device is not answering");
  }

  /// An empty job ends the thread.
  void post(std::function<void()> job) {
    const std::scoped_lock lock{mutex_};
    jobs_.push_back(std::move(job));
    posted_.notify_one();
  }

  void serve() {
    while (const auto job = take()) {
      job();
    }
  }

private:
  std::function<void()> take() {
    std::unique_lock lock{mutex_};
    posted_.wait(lock, [&] { return !jobs_.empty(); });
    auto job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  std::unique_ptr<file_system> device_;
  const std::chrono::milliseconds patience_;
  /// Held for a whole call, so that nothing queues up behind one that hangs.
  std::mutex turn_;
  std::atomic<bool> overdue_ = false;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> jobs_;
};

/// Filled and emptied on the device's thread, because closing a file can hang too.
using file_slot = std::shared_ptr<std::unique_ptr<file>>;

class impatient_file final : public file {
public:
  explicit impatient_file(device_thread& thread) : thread_{thread} {}

  ~impatient_file() override {
    if (is_open_) {
      thread_.post([slot = slot_] { slot->reset(); });
    }
  }

  result<> open(const std::string& path, open_mode mode) {
    auto opened = thread_.run([slot = slot_, path, mode](file_system& device) {
      return device.open(path, mode).map([&](auto found) { *slot = std::move(found); });
    });
    is_open_ = opened.has_value();
    return opened;
  }

  result<std::size_t> read(std::uint64_t offset, std::span<char> into) override {
    return run([offset, size = into.size()](file& opened) {
             std::string bytes(size, '\0');
             return opened.read(offset, bytes).map([&](std::size_t count) {
               bytes.resize(count);
               return std::move(bytes);
             });
           })
        .map([&](const std::string& bytes) { return bytes.copy(into.data(), into.size()); });
  }

  result<> write(std::uint64_t offset, std::string_view bytes) override {
    return run(
        [offset, own = std::string{bytes}](file& opened) { return opened.write(offset, own); });
  }

  result<> sync() override {
    return run([](file& opened) { return opened.sync(); });
  }

  result<> allocate(std::uint64_t size) override {
    return run([size](file& opened) { return opened.allocate(size); });
  }

  result<std::uint64_t> size() override {
    return run([](file& opened) { return opened.size(); });
  }

private:
  template <class Call>
  std::invoke_result_t<Call, file&> run(Call call) {
    return thread_.run(
        [slot = slot_, call = std::move(call)](file_system& /*device*/) { return call(**slot); });
  }

  device_thread& thread_;
  file_slot slot_ = std::make_shared<std::unique_ptr<file>>();
  bool is_open_ = false;
};

class impatient_file_system final : public file_system {
public:
  explicit impatient_file_system(std::shared_ptr<device_thread> thread)
      : thread_{std::move(thread)} {
    std::thread{[kept = thread_] { kept->serve(); }}.detach();
  }

  ~impatient_file_system() override { thread_->post({}); }

  result<std::unique_ptr<file>> open(const std::string& path, open_mode mode) override {
    auto opened = std::make_unique<impatient_file>(*thread_);
    return opened->open(path, mode).map([&]() -> std::unique_ptr<file> {
      return std::move(opened);
    });
  }

  result<std::map<std::string, std::uint64_t>> list(const std::string& folder) override {
    return thread_->run([folder](file_system& device) { return device.list(folder); });
  }

  result<> rename(const std::string& from, const std::string& to) override {
    return thread_->run([from, to](file_system& device) { return device.rename(from, to); });
  }

  result<> remove(const std::string& path) override {
    return thread_->run([path](file_system& device) { return device.remove(path); });
  }

  result<> make_folder(const std::string& folder) override {
    return thread_->run([folder](file_system& device) { return device.make_folder(folder); });
  }

  result<> sync_folder(const std::string& folder) override {
    return thread_->run([folder](file_system& device) { return device.sync_folder(folder); });
  }

  result<std::uint64_t> free_bytes() override {
    return thread_->run([](file_system& device) { return device.free_bytes(); });
  }

private:
  std::shared_ptr<device_thread> thread_;
};

}  // namespace

std::unique_ptr<file_system> impatient(std::unique_ptr<file_system> device,
                                       std::chrono::milliseconds patience) {
  return std::make_unique<impatient_file_system>(
      std::make_shared<device_thread>(std::move(device), patience));
}

}  // namespace quipu
