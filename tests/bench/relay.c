/* A long wire: passes each connection's bytes, unread, to a port on loopback and back, late by half
 * a round trip each way. Standard input is the socket to listen on. */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/bench/tool.h"

enum {
    /* Bytes under way in one direction: as many as Linux lets a socket have by default. */
    WINDOW = 4 << 20,
    MOST_PACKETS = 4096,
};

struct packet {
    double due;
    uint64_t end; /* in the stream */
};

/* Both arrays are rings, and the counters only grow. */
struct direction {
    struct link *link;
    int from;
    int to;
    bool ended;
    uint64_t taken;
    uint64_t given;
    uint64_t packets_taken;
    uint64_t packets_given;
    struct packet packets[MOST_PACKETS];
    uint8_t bytes[WINDOW];
};

struct link {
    struct direction directions[2];
    atomic_int open_directions;
};

static double delay_s;

static size_t before_wrap(uint64_t position, uint64_t size)
{
    uint64_t room = WINDOW - position % WINDOW;
    return size < room ? size : room;
}

static void take(struct direction *way)
{
    size_t room = before_wrap(way->taken, WINDOW - (way->taken - way->given));
    ssize_t size = recv(way->from, way->bytes + way->taken % WINDOW, room, MSG_DONTWAIT);
    if (size <= 0) {
        way->ended = size == 0 || errno != EAGAIN;
        return;
    }
    way->taken += (uint64_t)size;
    way->packets[way->packets_taken++ % MOST_PACKETS] =
        (struct packet){seconds_on(CLOCK_MONOTONIC) + delay_s, way->taken};
}

static bool give(struct direction *way)
{
    uint64_t end = way->packets[way->packets_given % MOST_PACKETS].end;
    ssize_t size = send(way->to, way->bytes + way->given % WINDOW,
                        before_wrap(way->given, end - way->given), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size < 0)
        return errno == EAGAIN;
    way->given += (uint64_t)size;
    way->packets_given += way->given == end;
    return true;
}

/* Waits until bytes can move, and moves some. */
static bool step(struct direction *way)
{
    uint64_t waiting = way->packets_taken - way->packets_given;
    bool has_room = waiting < MOST_PACKETS && way->taken - way->given < WINDOW;
    double early_s =
        way->packets[way->packets_given % MOST_PACKETS].due - seconds_on(CLOCK_MONOTONIC);
    bool due = waiting > 0 && early_s <= 0;
    struct timespec pause = {.tv_nsec = waiting > 0 && !due ? (long)(early_s * 1e9) : 0};
    struct pollfd sockets[] = {
        {.fd = has_room && !way->ended ? way->from : -1, .events = POLLIN},
        {.fd = due ? way->to : -1, .events = POLLOUT},
    };
    ppoll(sockets, 2, waiting > 0 && !due ? &pause : NULL, NULL);
    if (sockets[0].revents != 0)
        take(way);
    return sockets[1].revents == 0 || give(way);
}

static void *carry(void *argument)
{
    struct direction *way = argument;
    while ((!way->ended || way->given < way->taken) && step(way))
        continue;
    shutdown(way->to, SHUT_WR);
    if (atomic_fetch_sub(&way->link->open_directions, 1) == 1) {
        close(way->from);
        close(way->to);
        free(way->link);
    }
    return NULL;
}

static void start_link(const int sockets[2])
{
    struct link *link = calloc(1, sizeof *link);
    REQUIRE(link != NULL, "no memory");
    link->open_directions = 2;
    for (size_t i = 0; i < 2; i++) {
        setsockopt(sockets[i], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        struct direction *way = &link->directions[i];
        way->link = link;
        way->from = sockets[i];
        way->to = sockets[1 - i];
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, carry, way) == 0, "cannot start a thread");
        pthread_detach(thread);
    }
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 3, "usage: %s PORT ROUND_TRIP_MS", argv[0]);
    const struct sockaddr_in server = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)strtoul(argv[1], NULL, 10)),
        .sin_addr = {htonl(INADDR_LOOPBACK)},
    };
    delay_s = strtod(argv[2], NULL) / 2 / 1e3;
    REQUIRE(delay_s >= 0 && delay_s < 1, "the round trip must be under 2 s");
    for (;;) {
        const int sockets[] = {accept(STDIN_FILENO, NULL, NULL), socket(AF_INET, SOCK_STREAM, 0)};
        REQUIRE(sockets[0] >= 0 &&
                    connect(sockets[1], (const struct sockaddr *)&server, sizeof server) == 0,
                "cannot link to port %s: %s", argv[1], strerror(errno));
        start_link(sockets);
    }
}
