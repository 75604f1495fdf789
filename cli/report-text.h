/* A run's report, for a person. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

void print_report(const json_t *report);

/* Behind an empty line, unless there is none. */
void print_advice(const json_t *advice);

/* Under a label, broken between words to fit 80 columns. */
void print_paragraph(const char *label, const char *text);

/* On standard error, each behind the file's name. */
void log_notes(const char *path, const json_t *notes);

/* Says whether standard output took everything, and if not, why. */
bool output_is_whole(void);
