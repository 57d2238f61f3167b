// Prints each row's class on the serial port, then the deepest stack and the timer's ticks.
// It is C++, as an Arduino sketch is. rows.inc holds values of the type STORED.
#include <avr/interrupt.h>
#include <avr/pgmspace.h>
#include <avr/sleep.h>
#include <stdlib.h>

#include "model.h"

extern uint8_t __heap_start;

static const STORED rows[] PROGMEM = {
#include "rows.inc"
};

static void send(char c) {
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = c;
}

static void print(int32_t number) {
    char text[12];
    send('=');
    for (const char* c = ltoa(number, text, 10); *c; ++c) send(*c);
    send('\n');
}

__attribute__((noinline, noclone)) static int predict(const INPUT* row) {
#ifdef PREDICT
    return PREDICT(row);
#else
    return *static_cast<const volatile INPUT*>(row) > 0;
#endif
}

int main() {
    constexpr uint8_t paint = 0xA5;
    UCSR0B = _BV(TXEN0);
    TCCR1B = _BV(CS12);  // a tick is 256 cycles
    INPUT row[MODEL_N_FEATURES];
    volatile uint8_t *const top = reinterpret_cast<uint8_t*>(SP), *byte;
    for (byte = &__heap_start; byte < top; ++byte) *byte = paint;

    int32_t ticks = 0;
    for (const STORED* next = rows; next != rows + MODEL_LENGTH(rows);) {
        for (INPUT& value : row) {
            STORED stored;
            memcpy_P(&stored, next++, sizeof stored);
            value = stored;
        }
        TCNT1 = 0;
        const int best = predict(row);
        ticks += TCNT1;
        print(best);
    }
    for (byte = &__heap_start; *byte == paint;) ++byte;
    print(top - byte);
    print(ticks);
    cli();
    sleep_mode();  // which ends the simulation
}
