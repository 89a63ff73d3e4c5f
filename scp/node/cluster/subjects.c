#include "scp/node/cluster/subjects.h"

#include <string.h>

// What no listener is left to remove expires. A job may take a day.
enum { KEEP_SECONDS = 25 * 3600, NAME_LETTERS_MOST = 32 };

const Stream JOB_STREAM = {"CADNODE_JOBS", "cadnode.jobs.>", .is_queue = true, .keep_seconds = KEEP_SECONDS};
// The spool is the record, so patient data need never reach a server's disk.
const Stream FILE_STREAM = {"CADNODE_FILES", "cadnode.files.>", .in_memory = true, .keep_seconds = KEEP_SECONDS};

char *subject_new_name(void)
{
    return g_strdup_printf("%08x%08x", g_random_int(), g_random_int());
}

bool subject_is_name(const char *text)
{
    return text && *text && strlen(text) <= NAME_LETTERS_MOST && !text[strspn(text, G_CSET_DIGITS "abcdef")];
}

char *subject_of_job(const char *ticket, const char *edition)
{
    return g_strjoin(".", "cadnode.jobs", ticket, edition, NULL);
}

char *subject_of_part(const char *ticket, const char *part)
{
    return g_strjoin(".", "cadnode.files", ticket, part, NULL);
}

char *subject_of_output(const char *ticket, const char *run, unsigned chunk)
{
    AUTO_FREE char *part = g_strdup_printf("%s.%u", run, chunk);
    return subject_of_part(ticket, part);
}

char *subject_of_trip(const char *ticket)
{
    return g_strjoin(".", "cadnode.trips", ticket, NULL);
}

char *subject_of_supply(const char *run, unsigned chunk)
{
    return g_strdup_printf("cadnode.supplies.%s.%u", run, chunk);
}

char *subject_of_supplies(const char *run)
{
    return g_strdup_printf("cadnode.supplies.%s.*", run);
}

unsigned subject_number(const char *subject)
{
    const char *dot = strrchr(subject, '.');
    guint64 number = 0;
    return dot && g_ascii_string_to_unsigned(dot + 1, 10, 0, G_MAXUINT, &number, NULL) ? number : G_MAXUINT;
}

char *subject_ticket(const char *subject)
{
    enum { LISTENER = 2, NUMBER, WORDS_LEAST = 5 };
    AUTO(Strings) words = g_strsplit(subject, ".", -1);
    const bool fits =
        g_strv_length(words) >= WORDS_LEAST && subject_is_name(words[LISTENER]) && subject_is_name(words[NUMBER]);
    return fits ? g_strjoin(".", words[LISTENER], words[NUMBER], NULL) : NULL;
}

json_t *message_from_bytes(GBytes *bytes)
{
    return json_loadb(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0, NULL);
}

Queue *queue_create(const char *edition)
{
    return g_memdup2(&(Queue){&JOB_STREAM, g_strdup(edition), subject_of_job("*.*", edition)}, sizeof(Queue));
}

void queue_destroy(Queue *queue)
{
    g_free(queue->name);
    g_free(queue->subjects);
    g_free(queue);
}
