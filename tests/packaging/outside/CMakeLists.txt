cmake_minimum_required(VERSION 3.16)
project(outside CXX)

find_package(gyre 99 QUIET)
if(gyre_FOUND)
  message(FATAL_ERROR "a version that does not exist was found")
endif()

find_package(gyre ${WANTED} REQUIRED OPTIONAL_COMPONENTS tls)
add_executable(outside main.cpp)
target_link_libraries(outside PRIVATE gyre::gyre)
if(gyre_tls_FOUND)
  target_compile_definitions(outside PRIVATE WITH_TLS)
endif()
