# SPDX-License-Identifier: BSL-1.0
find_package(benchmark REQUIRED)
find_package(Threads REQUIRED)

add_executable(bench
  main.cpp instruments.cpp peers/asio.cpp work/coroutines.cpp work/http.cpp work/io.cpp work/mixed.cpp
  ours/bulk.cpp ours/control.cpp ours/handlers.cpp ours/queues.cpp ours/results.cpp ours/tasks.cpp)
target_include_directories(bench PRIVATE .)
target_link_libraries(bench PRIVATE tidepool::tidepool benchmark::benchmark tidepool_warnings)

set(found "")
set(missing "")

# Adds peers/<package>.cpp if the package is there. It is a target of its own, so that the peer's compiler
# options reach no other file.
function(add_peer package library)
  string(TOLOWER ${package} stem)
  string(TOUPPER ${package} macro)
  if(NOT ${package}_FOUND)
    message(STATUS "Benchmark: running without ${package}, which was not found")
    set(missing ${missing} ${package} PARENT_SCOPE)
    return()
  endif()
  add_library(bench_${stem} STATIC peers/${stem}.cpp)
  target_compile_features(bench_${stem} PRIVATE cxx_std_20)
  target_include_directories(bench_${stem} PRIVATE .)
  target_link_libraries(bench_${stem} PRIVATE ${library} Threads::Threads tidepool_warnings)
  target_link_libraries(bench PRIVATE bench_${stem})
  set_property(SOURCE main.cpp APPEND PROPERTY COMPILE_DEFINITIONS BENCH_HAS_${macro})
  string(STRIP "${package} ${${package}_VERSION}" name)
  set(found ${found} "${name}" PARENT_SCOPE)
endfunction()

# folly's targets need gflags and glog without finding them.
find_package(gflags CONFIG QUIET)
find_package(glog CONFIG QUIET)
find_package(folly CONFIG QUIET)
find_package(TBB CONFIG QUIET)
find_package(Taskflow 4 CONFIG QUIET)
add_peer(folly "Folly::folly;glog::glog")
add_peer(TBB TBB::tbb)
add_peer(Taskflow Taskflow::Taskflow)

# report.py times the compiler with these options.
set(options ${CMAKE_CURRENT_BINARY_DIR}/compile_options.txt)
file(GENERATE OUTPUT ${options}
  CONTENT "-std=c++20 -O2 \"-I$<JOIN:$<TARGET_PROPERTY:bench,INCLUDE_DIRECTORIES>,\" \"-I>\"\n")

list(JOIN found ", " found)
list(JOIN missing ", " missing)
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set_property(SOURCE main.cpp APPEND PROPERTY COMPILE_DEFINITIONS
  BENCH_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_CXX_FLAGS_${build_type}}"
  BENCH_COMPILER_PATH="${CMAKE_CXX_COMPILER}"
  BENCH_COMPILER_OPTIONS="${options}"
  BENCH_PEERS="${found}"
  BENCH_MISSING_PEERS="${missing}")
