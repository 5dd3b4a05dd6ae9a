// SPDX-License-Identifier: BSL-1.0
#include <tidepool/detail/function_job.hpp>
#include <tidepool/task.hpp>

#include <functional>

#include "job_list.hpp"

namespace tidepool {

using detail::op_phase;

task::~task() {
  if (job_ == nullptr) return;
  const detail::job_ptr held(job_);
  detail::operation* operation = detail::as_operation(*job_);
  if (operation != nullptr && operation->advance(op_phase::loose, op_phase::settled)) {
    operation->fail(error::discarded);
  }
}

void task::operator()(const std::stop_token& stop) {
  if (job_ == nullptr) throw std::bad_function_call();
  try {
    run(*std::exchange(job_, nullptr), stop);
  } catch (const detail::never_filled&) {
    return;
  }
}

void task::run(detail::job& loose, const std::stop_token& stop) {
  detail::operation* operation = detail::as_operation(loose);
  if (operation == nullptr) return loose.invoke(stop);
  const detail::job_ptr held(&loose);
  if (detail::now() >= operation->deadline && operation->advance(op_phase::loose, op_phase::settled)) {
    return operation->fail(error::expired);
  }
  if (!operation->advance(op_phase::loose, op_phase::running)) return;

  std::exception_ptr failure;
  try {
    operation->call(stop);
  } catch (...) {
    failure = std::current_exception();
  }
  operation->drop_function();
  if (!operation->advance(op_phase::running, op_phase::finished)) return operation->drop_result();
  if (!operation->readerless) operation->exception = std::exchange(failure, nullptr);
  operation->publish();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tidepool
