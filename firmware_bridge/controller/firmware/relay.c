#include "parts.h"
#include "pins.h"

static uint16_t left_ms;

static void drive(void)
{
    PORTB = (PORTB & ~(RELAY | RELAY_INVERTED)) | (left_ms ? RELAY : RELAY_INVERTED);
}

void relay_start(void)
{
    /* The levels come first: the inverted pin would otherwise start low, which is on. */
    drive();
    DDRB |= RELAY | RELAY_INVERTED;
}

void relay_pulse(uint16_t ms)
{
    left_ms = ms < MAX_PULSE_MS ? ms : MAX_PULSE_MS;
    drive();
}

void relay_tick(void)
{
    if (left_ms)
        relay_pulse(left_ms - 1);
}
