#pragma once
#include <cstdlib>
#define TUNE(name, value) (std::getenv("T_" name) ? std::atof(std::getenv("T_" name)) : (value))
