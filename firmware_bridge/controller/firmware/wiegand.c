/* The lines are only ever pulled low, so that a card reader can share them. */
#include <string.h>
#include <util/atomic.h>
#include <util/delay.h>

#include "parts.h"
#include "pins.h"

#define PULSE_US 50
#define INTERVAL_MS 2
/* A panel knows that a card has ended by the silence after it. */
#define GAP_MS 100

static uint8_t card[5], length, next, wait_ms;

static void pulse(uint8_t line)
{
    /* Shorter than one byte on the serial line, so none is lost. */
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) {
        PORTD &= ~line;
        DDRD |= line;
        _delay_us(PULSE_US);
        DDRD &= ~line;
        PORTD |= line;
    }
}

void wiegand_start(void)
{
    PORTD |= DATA_0 | DATA_1;
}

bool wiegand_send(uint8_t bits, const uint8_t *bytes)
{
    if (wait_ms || (bits != 26 && bits != 34))
        return false;
    memcpy(card, bytes, sizeof card);
    length = bits;
    next = 0;
    wait_ms = INTERVAL_MS;
    return true;
}

bool wiegand_is_sending(void)
{
    return next < length;
}

bool wiegand_tick(void)
{
    if (!wait_ms || --wait_ms || !wiegand_is_sending())
        return false;
    pulse(card[next / 8] & 0x80 >> next % 8 ? DATA_1 : DATA_0);
    next++;
    wait_ms = wiegand_is_sending() ? INTERVAL_MS : GAP_MS;
    return !wiegand_is_sending();
}
