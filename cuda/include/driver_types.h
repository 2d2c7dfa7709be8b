/* Every .cu file has this already. */
#include "lf_cuda/prelude.h"
