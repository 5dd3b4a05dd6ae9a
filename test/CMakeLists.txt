# SPDX-License-Identifier: BSL-1.0
# One Boost.Test program. Each <stem>.cpp holds the suite <stem>_tests, which is the CTest test <stem>.
set(TIDEPOOL_TEST_FILES "*" CACHE STRING "The files and folders of test/ to build, such as future*.cpp;model")

find_package(Boost CONFIG REQUIRED COMPONENTS context thread unit_test_framework)
find_package(OpenSSL REQUIRED)

set(entries "")
foreach(pattern IN LISTS TIDEPOOL_TEST_FILES)
  file(GLOB matches CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${pattern})
  if(NOT matches)
    message(FATAL_ERROR "TIDEPOOL_TEST_FILES: nothing in test/ matches '${pattern}'")
  endif()
  list(APPEND entries ${matches})
endforeach()
list(REMOVE_DUPLICATES entries)
list(REMOVE_ITEM entries main.cpp consumer) # The consumer is a project of its own.

add_executable(tidepool_tests main.cpp)
target_include_directories(tidepool_tests PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tidepool_tests PRIVATE
  tidepool::tidepool tidepool_warnings Boost::context Boost::thread Boost::unit_test_framework OpenSSL::SSL)
target_precompile_headers(tidepool_tests PRIVATE <boost/asio.hpp> <boost/test/unit_test.hpp> <tidepool.hpp>)
set_source_files_properties(main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)

# A shared library hides src/<stem>.cpp, so a suite that includes its header gets a copy.
function(add_hidden_part stem)
  file(STRINGS ${stem}.cpp includes_it REGEX "^#include \"${stem}.hpp\"")
  set(part ${PROJECT_SOURCE_DIR}/src/${stem}.cpp)
  if(includes_it AND EXISTS ${part})
    target_sources(tidepool_tests PRIVATE ${part})
    set_source_files_properties(${part} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endfunction()

foreach(entry IN LISTS entries)
  if(entry MATCHES "^(.+)[.]cpp$")
    set(stem ${CMAKE_MATCH_1})
    target_sources(tidepool_tests PRIVATE ${entry})
    if(BUILD_SHARED_LIBS)
      add_hidden_part(${stem})
    endif()
    add_test(NAME ${stem} COMMAND tidepool_tests --run_test=${stem}_tests)
    set_tests_properties(${stem} PROPERTIES TIMEOUT 180)
  elseif(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${entry}/CMakeLists.txt)
    add_subdirectory(${entry})
  endif()
endforeach()
