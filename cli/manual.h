/* The manual page, made from the tables of commands and options. */
#ifndef CLI_MANUAL_H
#define CLI_MANUAL_H

void manual_print(void);

#endif
