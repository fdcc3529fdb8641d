# The core library, built once for each instruction-set level under one SONAME. The first level
# goes to lib/ and the others to lib/glibc-hwcaps/<level>/, where glibc's loader picks the best.
# Linking the levels into one binary instead would let AVX code leak into baseline functions.
include(${CMAKE_CURRENT_LIST_DIR}/Levels.cmake)
find_package(Threads REQUIRED)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/cpp/src/*.cpp")
# Parsing and instantiating Eigen once a folder more than halves the build. The price is that
# file-local names must differ within a folder.
foreach(source IN LISTS core_sources)
  string(REGEX REPLACE ".*/cpp/src/([a-z]+)/.*" "\\1" area "${source}")
  set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${area})
endforeach()
# It configures Eigen before including it.
set_source_files_properties(cpp/src/linalg/products.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)

function(omicsieve_add_level target level folder)
  add_library(${target} SHARED ${core_sources})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME omicsieve
    UNITY_BUILD ${OMICSIEVE_UNITY}
    UNITY_BUILD_MODE GROUP
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/${folder}")
  target_include_directories(${target}
    PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>"
           "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>"
    PRIVATE "${PROJECT_SOURCE_DIR}/cpp/src")
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_compile_definitions(${target} PRIVATE OMICSIEVE_BUILDING OMICSIEVE_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${target} PRIVATE omicsieve_eigen Threads::Threads ${CMAKE_DL_LIBS})
  target_compile_options(${target} PRIVATE -fno-math-errno -fno-trapping-math -fopenmp-simd)
  if(OMICSIEVE_UNITY)
    target_precompile_headers(${target} PRIVATE "${PROJECT_SOURCE_DIR}/cpp/src/linalg/dense.hpp")
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # g++ 12 reports both, wrongly, inside its own AVX-512 intrinsics.
    target_compile_options(${target} PRIVATE -Wno-maybe-uninitialized -Wno-uninitialized)
    if(OMICSIEVE_UNITY)
      # And these inside Eigen, depending on what else the unit holds.
      target_compile_options(${target} PRIVATE -Wno-use-after-free -Wno-free-nonheap-object)
    endif()
  elseif(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    # Fuse multiply-adds across Eigen's expressions, as g++ does. A loop hint may go unused.
    target_compile_options(${target} PRIVATE -ffp-contract=fast -Wno-pass-failed)
  endif()
  if(NOT level STREQUAL "baseline")
    target_compile_options(${target} PRIVATE -march=${level})
  endif()
  if(level STREQUAL quick_level)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
  if(level STREQUAL "x86-64-v4")
    target_compile_options(${target} PRIVATE -mprefer-vector-width=512)
  endif()
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    # Hides the standard library's template instances too, which hold this level's instructions.
    target_link_options(${target} PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
    # For runtime/spare_blocks.cpp. As libraries, they also reach a test that links the objects.
    target_link_libraries(${target} PRIVATE -Wl,--wrap=malloc,--wrap=calloc,--wrap=free)
  endif()
endfunction()

set(further_levels ${levels})
list(POP_FRONT further_levels first_level)
omicsieve_add_level(omicsieve ${first_level} "")
add_library(omicsieve::omicsieve ALIAS omicsieve)
install(TARGETS omicsieve EXPORT omicsieve COMPONENT runtime)

foreach(level IN LISTS further_levels)
  omicsieve_add_level(omicsieve_${level} ${level} glibc-hwcaps/${level})
  add_dependencies(omicsieve omicsieve_${level})
  install(TARGETS omicsieve_${level} COMPONENT runtime
    LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/glibc-hwcaps/${level}")
endforeach()

include(CMakePackageConfigHelpers)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/omicsieve")
write_basic_package_version_file(omicsieveConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(DIRECTORY cpp/include/ TYPE INCLUDE)
install(EXPORT omicsieve NAMESPACE omicsieve:: FILE omicsieveConfig.cmake DESTINATION "${package_folder}")
install(FILES "${PROJECT_BINARY_DIR}/omicsieveConfigVersion.cmake" DESTINATION "${package_folder}")
