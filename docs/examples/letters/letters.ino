// Reads 16 whole numbers from the serial port, and answers with a letter.
#include "letters.h"

void setup() {
    Serial.begin(9600);
    Serial.println(letters_self_test() == 0 ? F("ready") : F("the model is damaged"));
}

void loop() {
    if (!Serial.available()) return;
    int32_t features[LETTERS_N_FEATURES];
    for (int32_t& feature : features) feature = Serial.parseInt();
    Serial.readStringUntil('\n');
    Serial.println(letters_label(letters_predict_int(features)));
}
