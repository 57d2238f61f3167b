#include "ecoc/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace ecoc {
namespace {

using Clock = std::chrono::steady_clock;
using Task = std::function<void(std::size_t, Worker&)>;
constexpr auto poll_interval = std::chrono::milliseconds(50);

std::atomic<void (*)()> host_poll{nullptr};

struct Cancelled {};

struct Job {
    explicit Job(std::size_t n_tasks) : end(n_tasks) {}

    std::atomic<std::size_t> next{0};
    std::atomic<std::size_t> end;  // tasks from here on are cancelled
    std::mutex mutex;
    std::condition_variable helper_finished;
    std::size_t n_finished = 0;
    std::exception_ptr error;

    // Earlier tasks run on, so that the error reported doesn't depend on timing.
    void fail_from(std::size_t task) {
        const std::lock_guard<std::mutex> lock(mutex);
        if (error && task >= end) return;
        error = std::current_exception();
        end = task;
    }
};

class JobWorker final : public Worker {
public:
    JobWorker(Job& job, std::size_t index, const Control& control)
        : job_(job), index_(index), control_(control) {}

    std::size_t index() const override { return index_; }

    void checkpoint() override {
        poll();
        if (current_ >= job_.end.load(std::memory_order_relaxed)) throw Cancelled{};
    }

    void poll() {
        if (index_ != 0 || !control_.poll) return;
        // Kept across calls, so that a run of short jobs is polled as often as one long job.
        static thread_local Clock::time_point last_poll;
        const auto now = Clock::now();
        if (now - last_poll < poll_interval) return;
        last_poll = now;
        try {
            control_.poll();
        } catch (...) {
            job_.fail_from(0);
        }
    }

    void drain(const Task& task) {
        try {
            while ((current_ = job_.next++) < job_.end) {
                checkpoint();
                task(current_, *this);
            }
        } catch (const Cancelled&) {
        } catch (...) {
            job_.fail_from(current_);
        }
    }

private:
    Job& job_;
    std::size_t index_;
    const Control& control_;
    std::size_t current_ = 0;
};

}  // namespace

void set_host_poll(void (*poll)()) { host_poll = poll; }

Control host_control() { return {1, host_poll.load(), {}}; }

void parallel_for(std::size_t n_tasks, const Control& control, const Task& task) {
    Job job(n_tasks);
    const std::size_t n_threads = std::min(control.n_threads, n_tasks);
    std::vector<std::thread> helpers;
    helpers.reserve(n_threads);
    // A new thread on Windows doesn't inherit this, and its results would differ in the last bit.
    std::fenv_t arithmetic{};
    if (n_threads > 1) std::fegetenv(&arithmetic);
    try {
        for (std::size_t index = 1; index < n_threads; ++index)
            helpers.emplace_back([&, index] {
                std::fesetenv(&arithmetic);
                JobWorker(job, index, control).drain(task);
                const std::lock_guard<std::mutex> lock(job.mutex);
                ++job.n_finished;
                job.helper_finished.notify_one();
            });
    } catch (const std::exception&) {
        // The system has no more threads to give; those that started share the work.
    }

    JobWorker caller(job, 0, control);
    caller.drain(task);
    for (bool finished = helpers.empty(); !finished; caller.poll()) {
        std::unique_lock<std::mutex> lock(job.mutex);
        finished = job.helper_finished.wait_for(lock, poll_interval,
                                                [&] { return job.n_finished == helpers.size(); });
    }
    for (auto& helper : helpers) helper.join();
    if (job.error) std::rethrow_exception(job.error);
}

}  // namespace ecoc
