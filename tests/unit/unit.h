/* Each unit test is a program: a file of Check tests that defines unit_add_tests. */
#pragma once

#include <check.h>

void unit_add_tests(TCase *tests);
