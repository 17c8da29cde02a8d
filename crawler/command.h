/*
 * command.h
 *		Makes a filter of a command that reads standard input and writes text.
 */
#ifndef FORAGE_COMMAND_H
#define FORAGE_COMMAND_H

/* Speaks the pipe protocol. The sandbox has been begun, and each run of the command enters it. */
extern _Noreturn void command_serve(char *const *command);

#endif
