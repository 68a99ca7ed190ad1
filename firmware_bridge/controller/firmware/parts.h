/* What is wired to the pins. Each `tick` is called once a millisecond. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void relay_start(void);
/* At most MAX_PULSE_MS. Zero locks. */
void relay_pulse(uint16_t ms);
void relay_tick(void);

void inputs_start(void);
/* Adds to an input's count when it has settled the other way. True if any did. */
bool inputs_tick(uint8_t *changes);

void wiegand_start(void);
/* False, and nothing is sent, if the format is unknown or the last card is too recent. */
bool wiegand_send(uint8_t bits, const uint8_t *bytes);
bool wiegand_is_sending(void);
/* True as the last bit goes. */
bool wiegand_tick(void);

void feedback_start(void);
/* Takes one of the SHOW commands. */
void feedback_show(uint8_t command);
void feedback_tick(void);
