/* Loaded into every process of a recorded build. Before main, it writes down how the process was started.
 *
 * Each note is a file of NUL-ended fields: the parent's note, the working folder, the program, the number of
 * arguments, each argument followed by the text of the response file it names (or nothing), and the environment.
 * Response files are read here because dub and Ninja delete them at once. The note is touched again at the end. */
#define _GNU_SOURCE
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static char path[PATH_MAX];

static void field(FILE *note, const char *text)
{
    fputs(text ? text : "", note);
    fputc(0, note);
}

static void response_file(FILE *note, const char *argument)
{
    struct stat status;
    FILE *file = argument[0] == '@' && stat(argument + 1, &status) == 0 && S_ISREG(status.st_mode)
                     ? fopen(argument + 1, "r")
                     : NULL;
    if (file) {
        fputc('=', note);
        for (int c; (c = fgetc(file)) > 0;)
            fputc(c, note);
        fclose(file);
    }
    fputc(0, note);
}

__attribute__((constructor)) static void write_note(int argc, char **argv, char **environment)
{
    const char *folder = getenv("OPTBISECT_NOTES");
    char *parent = getenv("OPTBISECT_PARENT");
    char name[64], directory[PATH_MAX], amount[16];
    struct timespec now;
    if (!folder || !parent)
        return;
    clock_gettime(CLOCK_MONOTONIC, &now);
    snprintf(name, sizeof name, "%012lld%09ld-%010d", (long long)now.tv_sec, now.tv_nsec, (int)getpid());
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *note = fopen(path, "we");
    if (!note)
        return;

    field(note, parent);
    field(note, getcwd(directory, sizeof directory));
    field(note, (const char *)getauxval(AT_EXECFN));
    snprintf(amount, sizeof amount, "%d", argc);
    field(note, amount);
    for (int i = 0; i < argc; i++) {
        field(note, argv[i]);
        response_file(note, argv[i]);
    }
    for (char **variable = environment; *variable; variable++)
        field(note, *variable);
    fclose(note);

    /* Changed in place, so that children inherit it even from a program that keeps its own copy of the list. */
    if (strlen(parent) == strlen(name))
        strcpy(parent, name);
}

/* This sets the time of its last change, and keeps that of its last write. */
__attribute__((destructor)) static void mark_end(void)
{
    chmod(path, 0600);
}
