/* The serial link to the host. The layouts are those of protocol.py. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "pins.h"

struct request {
    uint8_t version, command;
    uint32_t boot, sequence, expires_ms;
    union {
        uint16_t pulse_ms;
        struct {
            uint8_t bits, bytes[5];
        } card;
    };
};

struct status {
    uint8_t version;
    bool is_answer;
    uint32_t boot, done, clock_ms;
    uint8_t changes[INPUTS];
};

void link_start(void);

/* True if a request of our version has arrived. Never waits. */
bool link_receive(struct request *request);

/* False if the last status is still going out. Never waits. */
bool link_send(const struct status *status);
