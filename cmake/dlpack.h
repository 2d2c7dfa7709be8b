/* layoutfuzz's stand-in for DLPack's header. Any other copy on the include path wins, as it may be
 * newer. The part that layoutfuzz uses is the same in every release. */
#pragma GCC system_header
#if __has_include_next(<dlpack/dlpack.h>)
#include_next <dlpack/dlpack.h>
#else
#include "layoutfuzz_copy.h"
#endif
