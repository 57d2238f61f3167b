/* Built without fast math: loading the shared library must not flush its subnormal numbers. */
#include <ecoc/ecoc.h>
#include <float.h>

int main(void) {
    volatile float tiny = FLT_MIN;
    tiny = tiny / 4;
    return ecoc_instruction_set() && tiny * 4 == FLT_MIN ? 0 : 1;
}
