#include "learners/liblinear/shared_rand.hpp"

#include <chrono>
#include <cstdlib>
#include <thread>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace ecoc::liblinear {
namespace {

std::mutex rand_mutex;

#ifndef _WIN32
// A fork waits for the running column. Otherwise the child could inherit this mutex, or the C
// library's own lock inside rand(), held by a thread that it doesn't have.
[[maybe_unused]] const int fork_handlers = pthread_atfork(
    [] { rand_mutex.lock(); }, [] { rand_mutex.unlock(); }, [] { rand_mutex.unlock(); });
#endif

}  // namespace

std::unique_lock<std::mutex> take_rand(unsigned seed, Worker& worker) {
    std::unique_lock<std::mutex> lock(rand_mutex, std::defer_lock);
    while (!lock.try_lock()) {
        worker.checkpoint();
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    std::srand(seed);
    return lock;
}

}  // namespace ecoc::liblinear
