# Defines omicsieve_eigen. Python builds take the headers that the pinned eigency package ships.
add_library(omicsieve_eigen INTERFACE)
set(OMICSIEVE_EIGEN_DIR "" CACHE PATH "The folder that holds Eigen/Core; empty to search")

if(OMICSIEVE_PYTHON AND NOT OMICSIEVE_EIGEN_DIR)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
      "from importlib.metadata import distribution as d; print(d('eigency').locate_file('eigency/eigen'))"
    OUTPUT_VARIABLE OMICSIEVE_EIGEN_DIR
    OUTPUT_STRIP_TRAILING_WHITESPACE
    COMMAND_ERROR_IS_FATAL ANY)
endif()

if(OMICSIEVE_EIGEN_DIR)
  target_include_directories(omicsieve_eigen SYSTEM INTERFACE "${OMICSIEVE_EIGEN_DIR}")
else()
  find_package(Eigen3 REQUIRED NO_MODULE)
  target_link_libraries(omicsieve_eigen INTERFACE Eigen3::Eigen)
endif()

# Eigen's own threads would make the bits depend on the thread count.
target_compile_definitions(omicsieve_eigen INTERFACE EIGEN_DONT_PARALLELIZE EIGEN_MPL2_ONLY)

# The binaries hold Eigen's code, so a wheel carries its licence.
if(OMICSIEVE_PYTHON)
  file(GLOB eigen_licences "${OMICSIEVE_EIGEN_DIR}/COPYING.*")
  install(FILES ${eigen_licences} DESTINATION licenses/eigen)
endif()
