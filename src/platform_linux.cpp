// SPDX-License-Identifier: BSL-1.0
#include "platform.hpp"

#ifdef TIDEPOOL_PLATFORM_LINUX

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <tidepool/detail/sync.hpp>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <system_error>

namespace tidepool::detail {

/// Room for the 8192 CPUs that a kernel can be built for; one cpu_set_t holds 1024.
struct cpu_mask {
  static constexpr std::size_t cpus = 8192;
  static constexpr std::size_t bytes = cpus / CHAR_BIT;

  /// Empty if the kernel does not say. 0 is the calling thread.
  static cpu_mask of(pid_t thread) noexcept {
    cpu_mask mask;
    sched_getaffinity(thread, bytes, mask.sets.data());
    return mask;
  }

  [[nodiscard]] std::size_t count() const noexcept {
    return static_cast<std::size_t>(CPU_COUNT_S(bytes, sets.data()));
  }

  bool operator==(const cpu_mask& other) const noexcept {
    return CPU_EQUAL_S(bytes, sets.data(), other.sets.data());
  }

  [[nodiscard]] bool apply() const noexcept { return sched_setaffinity(0, bytes, sets.data()) == 0; }

  std::array<cpu_set_t, bytes / sizeof(cpu_set_t)> sets{};
};

struct thread_traits::values {
  sigset_t signals{};
  cpu_mask affinity = cpu_mask::of(0);
};

thread_traits::thread_traits() {
  auto current = std::make_shared<values>();
  pthread_sigmask(SIG_SETMASK, nullptr, &current->signals);
  values_ = std::move(current);
}

void thread_traits::adopt(const thread_traits& starter) const noexcept {
  const cpu_mask& inherited = starter.values_->affinity;
  // It fails if the process has lost all those CPUs since. The thread then keeps the ones that it has.
  if (inherited != values_->affinity && inherited == cpu_mask::of(0))
    static_cast<void>(values_->affinity.apply());
  pthread_sigmask(SIG_SETMASK, &values_->signals, nullptr);
}

void thread_traits::pin(std::size_t index) const {
  const cpu_mask& allowed = values_->affinity;
  std::size_t skip = index % std::max<std::size_t>(allowed.count(), 1);
  cpu_mask one;
  for (std::size_t cpu = 0; cpu < cpu_mask::cpus; ++cpu) {
    if (CPU_ISSET_S(cpu, cpu_mask::bytes, allowed.sets.data()) && skip-- == 0) {
      CPU_SET_S(cpu, cpu_mask::bytes, one.sets.data());
    }
  }
  if (!one.apply()) throw std::system_error(errno, std::generic_category(), "sched_setaffinity");
}

struct signals_blocked::saved {
  sigset_t signals{};
};

signals_blocked::signals_blocked() : saved_(std::make_unique<saved>()) {
  sigset_t blocked;
  sigfillset(&blocked);
  // A fault that raises one of these while it is blocked kills the process, past any crash handler.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &saved_->signals);
}

signals_blocked::~signals_blocked() { pthread_sigmask(SIG_SETMASK, &saved_->signals, nullptr); }

void name_this_thread(const std::string& name) noexcept { pthread_setname_np(pthread_self(), name.c_str()); }

std::size_t schedulable_cpus() { return std::max<std::size_t>(cpu_mask::of(getpid()).count(), 1); }

std::size_t numbered_cpus() noexcept {
  static const int count = get_nprocs_conf();
  return static_cast<std::size_t>(count);
}

std::size_t current_cpu() noexcept { return static_cast<std::size_t>(sched_getcpu()); }

#ifndef TIDEPOOL_SYNC_HEADER

void park(const atomic<std::uint32_t>& word, std::uint32_t expected, time_point deadline) noexcept {
  // SYS_futex takes longs, also on a 32-bit system whose time_t is wider.
  struct {
    long tv_sec;
    long tv_nsec;
  } timeout{};
  if (deadline != never) {
    const std::chrono::nanoseconds left = time_left(deadline);
    timeout.tv_sec = static_cast<long>(left / std::chrono::seconds(1));
    timeout.tv_nsec = static_cast<long>((left % std::chrono::seconds(1)).count());
  }
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, expected, deadline != never ? &timeout : nullptr);
}

void unpark(const void* word) noexcept { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX); }

#endif

}  // namespace tidepool::detail

#endif
