#pragma once

// Only names marked with this leave the shared library.
#if defined(_WIN32) && defined(OMICSIEVE_BUILDING)
#define OMICSIEVE_API __declspec(dllexport)
#elif defined(_WIN32)
#define OMICSIEVE_API __declspec(dllimport)
#else
#define OMICSIEVE_API __attribute__((visibility("default")))
#endif
