/* gpactl's subcommands. Each gets its own name as argv[0], and returns an exit status. */
#pragma once

int command_run(int argc, char **argv);
int command_measure(int argc, char **argv);
int command_doctor(int argc, char **argv);
