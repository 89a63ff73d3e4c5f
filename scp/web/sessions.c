#include "scp/web/sessions.h"

#include <math.h>
#include <sodium.h>

#include "scp/base/lock.h"
#include "scp/web/throttle.h"

// Many people may share an address.
enum { SESSIONS_MOST = 1024, TOKEN_BYTES = 32, FREE_FAILURES_OF_NAME = 5, FREE_FAILURES_OF_ADDRESS = 30 };

typedef struct {
    User *user; // As at the login. NULL in a free place.
    char token[2 * TOKEN_BYTES + 1];
    double opened, used;
    int64_t study;
} Session;

struct Sessions {
    char *spool;
    Lock door; // One password is tried at a time, which bounds the memory. It guards the throttles.
    Throttle *names, *addresses;
    Lock table;
    Session open[SESSIONS_MOST];
};

Sessions *sessions_create(const char *spool)
{
    Sessions *sessions = g_new0(Sessions, 1);
    sessions->spool = g_strdup(spool);
    sessions->names = throttle_create(FREE_FAILURES_OF_NAME);
    sessions->addresses = throttle_create(FREE_FAILURES_OF_ADDRESS);
    pthread_mutex_init(&sessions->door, NULL);
    pthread_mutex_init(&sessions->table, NULL);
    return sessions;
}

static void end_session(Session *session)
{
    g_clear_pointer(&session->user, user_destroy);
    *session = (Session){0};
}

void sessions_destroy(Sessions *sessions)
{
    for (size_t i = 0; i < SESSIONS_MOST; i++)
        end_session(&sessions->open[i]);
    pthread_mutex_destroy(&sessions->door);
    pthread_mutex_destroy(&sessions->table);
    g_free(sessions->names);
    g_free(sessions->addresses);
    g_free(sessions->spool);
    g_free(sessions);
}

// Names that do not exist are slowed alike, so that the answer does not tell which do.
static User *try_password(Sessions *sessions, const Login *login, double now, double *wait_seconds)
{
    AUTO_FREE char *name = g_ascii_strdown(login->name, -1);
    AUTO(Lock) lock = lock_take(&sessions->door);
    *wait_seconds =
        fmax(throttle_wait(sessions->names, name, now), throttle_wait(sessions->addresses, login->address, now));
    if (*wait_seconds > 0)
        return NULL;
    AUTO(User) user = user_load(sessions->spool, name);
    if (user_has_password(user, login->password)) {
        throttle_forgive(sessions->names, name);
        return STEAL(user);
    }
    throttle_count_failure(sessions->names, name, now);
    throttle_count_failure(sessions->addresses, login->address, now);
    return NULL;
}

char *sessions_open(Sessions *sessions, const Login *login, double now, double *wait_seconds)
{
    User *user = try_password(sessions, login, now, wait_seconds);
    if (!user)
        return NULL;
    AUTO(Lock) lock = lock_take(&sessions->table);
    Session *stalest = sessions->open;
    for (Session *each = stalest; each < sessions->open + SESSIONS_MOST && stalest->user; each++)
        if (!each->user || each->used < stalest->used)
            stalest = each;
    end_session(stalest);
    *stalest = (Session){.user = user, .opened = now, .used = now};
    unsigned char token[TOKEN_BYTES];
    randombytes_buf(token, sizeof token);
    return g_strdup(sodium_bin2hex(stalest->token, sizeof stalest->token, token, sizeof token));
}

static Session *find_session(Sessions *sessions, const char *token)
{
    if (!token || strlen(token) + 1 != sizeof sessions->open->token)
        return NULL;
    for (Session *each = sessions->open; each < sessions->open + SESSIONS_MOST; each++)
        if (each->user && sodium_memcmp(each->token, token, sizeof each->token) == 0)
            return each;
    return NULL;
}

void sessions_close(Sessions *sessions, const char *token)
{
    AUTO(Lock) lock = lock_take(&sessions->table);
    Session *session = find_session(sessions, token);
    if (session)
        end_session(session);
}

User *sessions_user(Sessions *sessions, const char *token, double now)
{
    AUTO(Lock) lock = lock_take(&sessions->table);
    Session *session = find_session(sessions, token);
    if (!session)
        return NULL;
    AUTO(User) user = user_load(sessions->spool, session->user->name);
    if (!user || !g_str_equal(user->hash, session->user->hash) || now - session->used > SESSION_IDLE_SECONDS
        || now - session->opened > SESSION_MOST_SECONDS) {
        end_session(session);
        return NULL;
    }
    session->used = now;
    return STEAL(user);
}

bool sessions_turn_to(Sessions *sessions, const char *token, int64_t study)
{
    AUTO(Lock) lock = lock_take(&sessions->table);
    Session *session = find_session(sessions, token);
    if (session && session->study == study)
        return false;
    if (session)
        session->study = study;
    return true;
}
