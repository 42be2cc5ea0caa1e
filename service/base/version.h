/* The release number. The Makefile reads it from here for packages. */
#pragma once

#define AVROWELD_VERSION "0.2.0"
