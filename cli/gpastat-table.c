#include <libsmartcols.h>
#include <string.h>

#include "cli/gpastat.h"
#include "common/text.h"

DEFINE_CLEANUP(struct libscols_table *, scols_unref_table)

static void print_block(const struct column *const *columns, size_t count, const json_t *rows)
{
	_cleanup_(scols_unref_tablep) struct libscols_table *text = scols_new_table();

	/* On a narrow terminal a long line is better than one that drops columns unseen. */
	scols_table_set_termforce(text, SCOLS_TERMFORCE_NEVER);
	for (size_t k = 0; k < count; k++)
		scols_table_new_column(text, columns[k]->heading, 0,
				       column_is_numeric(columns[k]) ? SCOLS_FL_RIGHT : 0);
	for (size_t i = 0; i < json_array_size(rows); i++) {
		struct libscols_line *line = scols_table_new_line(text, NULL);

		for (size_t k = 0; k < count; k++)
			scols_line_set_data(
				line, k, column_format(columns[k], json_array_get(rows, i)).text);
	}
	scols_print_table(text);
}

/* Each block begins with the first column again, which says whose row it is. */
static void print_rows(const struct table *table, const json_t *rows, bool in_blocks)
{
	const struct column *block[COLUMNS_MAX];
	size_t count = 0;

	for (size_t k = 0; k < table->chosen_count; k++) {
		if (in_blocks && k > 0 && table->chosen[k]->starts_block) {
			print_block(block, count, rows);
			putchar('\n');
			count = 1;
		}
		block[count++] = table->chosen[k];
	}
	print_block(block, count, rows);
}

void print_tables(const struct gpastat *self, const json_t *snapshot)
{
	const char *gap = "";

	for (enum table_id id = 0; id < TABLES; id++) {
		json_auto_t *rows =
			self->tables[id].shown ? gpastat_rows(self, id, snapshot) : NULL;
		const char *why = gpastat_why_empty(self, id, snapshot);

		if (!rows || (json_array_size(rows) == 0 && !why))
			continue;
		fputs(gap, stdout);
		gap = "\n";
		if (json_array_size(rows) > 0)
			print_rows(&self->tables[id], rows, !self->chose_columns);
		else
			puts(why);
	}
	if (!*gap)
		puts("There is nothing to show in those tables.");
}

void print_what_is_missing(const json_t *snapshot)
{
	json_t *sources = json_object_get(snapshot, "sources"), *source;
	double hidden = api_number(snapshot, "hidden_process_count");
	const char *name, *gap = "\n";

	if (hidden > 0) {
		printf("\n%.0f more %s hidden: the daemon shows each only to its owner, on its "
		       "socket.\n",
		       hidden, hidden > 1 ? "processes are" : "process is");
		gap = "";
	}
	json_object_foreach(sources, name, source) {
		char line[512];

		if (!api_source_is_wanting(source))
			continue;
		snprintf(line, sizeof(line), "%s %s: %s", name, api_text(source, "state", "?"),
			 api_text(source, "reason", "no reason given"));
		text_make_printable(line);
		printf("%s%s\n", gap, line);
		gap = "";
	}
}
