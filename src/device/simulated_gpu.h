/* What hiplens, its worker and the libraries that it loads into a user's program agree on. */
#pragma once

/* The variables that name a worker's folder, in which it has a socket. */
#define SIMULATOR_VARIABLE "HIPLENS_SIMULATOR"
#define CAPTURE_VARIABLE "HIPLENS_CAPTURE"

/* A library makes a file of this name there when it has to end its process. */
#define GAVE_UP_FILE "gave-up"

/* A captured launch's folder has this before its name while its files are being written. */
#define CAPTURE_DRAFT ".hiplens-"

enum {
    SIMULATED_PAGE = 4096,
    SIMULATED_GUARD = 16 << 20, /* unused bytes that ROCm is told to leave after each mapping */
};
