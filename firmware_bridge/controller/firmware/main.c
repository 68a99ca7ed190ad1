/* The door controller, for a 16 MHz ATmega328P. flash.py builds it, and defines the numbers that it
 * shares with the host. Only an UNLOCK request switches the relay on. */
#include <avr/eeprom.h>
#include <avr/interrupt.h>
#include <avr/sleep.h>
#include <avr/wdt.h>

#include "link.h"
#include "parts.h"

/* Nothing is said until the inputs have settled, or a slow one would seem to be pressed. */
#define SETTLE_MS 100
#define REPORT_MS 200

static uint32_t EEMEM last_boot;

static volatile uint8_t ticks;
static struct status status = {.version = VERSION};
static uint16_t quiet_ms, settle_ms = SETTLE_MS;
static uint8_t report_in_ms;

ISR(TIMER0_COMPA_vect)
{
    ticks++;
}

static void clock_start(void)
{
    TCCR0A = _BV(WGM01);
    TCCR0B = _BV(CS01) | _BV(CS00);
    OCR0A = F_CPU / 64 / 1000 - 1;
    TIMSK0 = _BV(OCIE0A);
}

/* No command is carried out under a boot number that the next reset could give again. It is stored
 * at the first command, so that a board which resets over and over does not wear out its EEPROM. */
static bool store_boot(void)
{
    /* The high byte goes first, so that a power cut never sets the count back. */
    for (uint8_t n = sizeof last_boot; n--;)
        eeprom_update_byte((uint8_t *)&last_boot + n, status.boot >> 8 * n);
    return eeprom_read_dword(&last_boot) == status.boot;
}

static void carry_out(const struct request *request)
{
    if (request->sequence != status.done + 1 || wiegand_is_sending() || !store_boot())
        return;
    if (request->command == CARD) {
        /* `tick` acknowledges it, after the last bit. */
        wiegand_send(request->card.bits, request->card.bytes);
        return;
    }
    relay_pulse(request->command == UNLOCK ? request->pulse_ms : 0);
    status.done++;
}

static void obey(const struct request *request)
{
    status.is_answer = true;
    report_in_ms = 0;
    /* Better late than never. */
    if (request->command == LOCK)
        relay_pulse(0);
    /* One that has run out wraps round to a large number. */
    if (request->boot != status.boot || request->expires_ms - status.clock_ms > LIFE_MS)
        return;
    quiet_ms = 0;
    if (request->command == LOCK || request->command == UNLOCK || request->command == CARD)
        carry_out(request);
    else
        feedback_show(request->command);
}

static void tick(void)
{
    /* Here, so that both a stuck loop and a stopped timer end in a reset. */
    wdt_reset();
    status.clock_ms++;
    if (settle_ms)
        settle_ms--;
    if (report_in_ms)
        report_in_ms--;
    if (quiet_ms < QUIET_MS)
        quiet_ms++;
    else
        relay_pulse(0);
    if (wiegand_tick()) {
        status.done++;
        report_in_ms = 0;
    }
    relay_tick();
    feedback_tick();
    if (inputs_tick(status.changes))
        report_in_ms = 0;
}

int main(void)
{
    relay_start();
    /* A watchdog reset leaves the watchdog running at 16 ms. */
    MCUSR = 0;
    wdt_enable(WDTO_120MS);
    inputs_start();
    wiegand_start();
    feedback_start();
    status.boot = eeprom_read_dword(&last_boot) + 1;
    link_start();
    clock_start();
    sei();
    for (uint8_t seen = 0;;) {
        struct request request;
        for (; seen != ticks; seen++)
            tick();
        if (link_receive(&request))
            obey(&request);
        if (!settle_ms && !report_in_ms && link_send(&status)) {
            status.is_answer = false;
            report_in_ms = REPORT_MS;
        }
        sleep_mode();
    }
}
