#include "parts.h"
#include "pins.h"

#define STEP_MS 100
#define ALL (GREEN | RED | BUZZER)

/* One bit a step, lowest first. */
static uint16_t green, red, buzzer;
static uint8_t step_left_ms;

static void play(uint16_t new_green, uint16_t new_red, uint16_t new_buzzer)
{
    green = new_green;
    red = new_red;
    buzzer = new_buzzer;
    step_left_ms = STEP_MS;
    PORTB = (PORTB & ~ALL) | (green & 1) * GREEN | (red & 1) * RED | (buzzer & 1) * BUZZER;
}

void feedback_start(void)
{
    DDRB |= ALL;
}

void feedback_show(uint8_t command)
{
    if (command == SHOW_GRANTED)
        play(0b111111111111111, 0, 0b11);
    else if (command == SHOW_DENIED)
        play(0, 0b1111111111, 0b10101);
    else if (command == SHOW_CLOSER)
        play(0b110011, 0b110011, 0);
}

void feedback_tick(void)
{
    if (step_left_ms && !--step_left_ms)
        play(green >> 1, red >> 1, buzzer >> 1);
}
