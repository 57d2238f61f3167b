// Threads, cancellation and progress for long work. Threads live for one call, so fork is safe.
#pragma once

#include <cstddef>
#include <functional>

namespace ecoc {

/// Both callbacks run on the calling thread only, and cancel the work by throwing.
struct Control {
    std::size_t n_threads = 1;
    std::function<void()> poll;
    std::function<void(std::size_t done, std::size_t total)> progress;
};

/// Constructors and copies of large codes and training sets take no Control. They call this poll,
/// on whichever thread runs them. There is none at first.
void set_host_poll(void (*poll)());
/// One thread, and that poll.
Control host_control();

class Worker {
public:
    /// Below Control::n_threads; for per-thread scratch space.
    virtual std::size_t index() const = 0;
    /// Throws once the work is cancelled. Cheap enough to call every few microseconds of work.
    virtual void checkpoint() = 0;

protected:
    ~Worker() = default;
};

/// Runs task(0) .. task(n_tasks - 1), begun in order. Of the tasks that throw, the lowest one's
/// exception is rethrown. Control::progress is left to the caller.
void parallel_for(std::size_t n_tasks, const Control& control,
                  const std::function<void(std::size_t task, Worker& worker)>& task);

}  // namespace ecoc
