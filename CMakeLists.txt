cmake_minimum_required(VERSION 3.21)

# Before project(), which would first complain of a missing compiler.
if(CMAKE_HOST_WIN32 OR CMAKE_SYSTEM_NAME STREQUAL "Windows")
  message(FATAL_ERROR "omicsieve does not build with MSVC or for Windows. Install it in WSL.")
endif()

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" omicsieve_version "${version_line}")
project(omicsieve VERSION ${omicsieve_version} LANGUAGES CXX)

option(OMICSIEVE_PYTHON "Build the Python modules" OFF)
option(OMICSIEVE_UNITY "Compile a folder at a time: faster from scratch, slower to rebuild" ON)
option(OMICSIEVE_WERROR "Turn on compiler warnings, as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# Looking for warnings takes time that an install can save.
if(OMICSIEVE_WERROR)
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Werror)
endif()

if(OMICSIEVE_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  set(CMAKE_INSTALL_LIBDIR lib)
endif()
include(GNUInstallDirs)

include(cmake/Eigen.cmake)
include(cmake/Library.cmake)
if(OMICSIEVE_PYTHON)
  include(cmake/Python.cmake)
endif()
