cmake_minimum_required(VERSION 3.24)
project(example LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(cobnut REQUIRED)
add_executable(example example.cpp)
target_link_libraries(example PRIVATE cobnut::cobnut)
