/* Text that comes from users and from the kernel: cleaning it, and reading numbers from it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Copies at most size - 1 bytes. Bytes that are not valid UTF-8 become '?'. */
void text_copy(char *to, size_t size, const char *from);

/* Replaces invalid UTF-8 and everything that could steer a terminal with '?'. */
void text_make_printable(char *text);

/* What follows the prefix, or NULL if the text does not begin with it. */
const char *text_after(const char *text, const char *prefix);

/* Decimal digits and nothing else. -EINVAL: not such a number. -ERANGE: outside min..max. */
int parse_uint(const char *text, uint64_t min, uint64_t max, uint64_t *ret);

/* Like parse_uint(), with an optional fraction after a point, whatever the locale. */
int parse_decimal(const char *text, double min, double max, double *ret);

/* Reads blank-separated integers, negative ones as 0, and returns how many there were. */
size_t parse_fields(const char *text, uint64_t *fields, size_t max);
