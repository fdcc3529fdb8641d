# A project of its own: copy this folder to start a tool on omicsieve.
cmake_minimum_required(VERSION 3.21)
project(omicsieve_examples LANGUAGES CXX)

if(NOT TARGET omicsieve::omicsieve)
  find_package(omicsieve 0.1 REQUIRED)
endif()

foreach(example select_genes scan_layers)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE omicsieve::omicsieve)
endforeach()
