#include "parts.h"
#include "pins.h"

#define DEBOUNCE_MS 20

void inputs_start(void)
{
    PORTD |= (_BV(INPUTS) - 1) << FIRST_INPUT;
}

bool inputs_tick(uint8_t *changes)
{
    static uint8_t differs_ms[INPUTS];
    uint8_t closed = ~PIND >> FIRST_INPUT;
    bool changed = false;
    for (uint8_t n = 0; n < INPUTS; n++, closed >>= 1) {
        differs_ms[n] = (closed ^ changes[n]) & 1 ? differs_ms[n] + 1 : 0;
        if (differs_ms[n] == DEBOUNCE_MS) {
            differs_ms[n] = 0;
            changes[n]++;
            changed = true;
        }
    }
    return changed;
}
