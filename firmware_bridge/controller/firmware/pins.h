/* Pins, by their Arduino names. D13 is left alone, because the bootloader flashes it. */
#pragma once

#include <avr/io.h>

/* Port D */
#define FIRST_INPUT PD2 /* D2 to D5 */
#define INPUTS 4
#define DATA_0 _BV(PD6) /* D6 */
#define DATA_1 _BV(PD7) /* D7 */

/* Port B */
#define RELAY _BV(PB0)          /* D8 */
#define RELAY_INVERTED _BV(PB1) /* D9 */
#define GREEN _BV(PB2)          /* D10 */
#define RED _BV(PB3)            /* D11 */
#define BUZZER _BV(PB4)         /* D12 */
